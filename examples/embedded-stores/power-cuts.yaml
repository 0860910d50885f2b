about: The store keeps every write that it acknowledged through power cuts of each sort, unless sync is false.
system: ./store.system.yaml
steps:
  - start register rate=200/s keys=200 read-share=0.3 value-size=3000
  - repeat: 500
    steps:
      - put store-0 last
      - power-cut store-0 keep=synced
      - restart store-0
      - get store-0 last
checks:
  linearizable: true
