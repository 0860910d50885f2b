about: The store keeps every write that it acknowledged through 500 power cuts of each sort, unless sync is false.
system: ./store.system.yaml
steps:
  - start register rate=200/s keys=200 read-share=0.3 value-size=3000
  - repeat: 500
    steps:
      - put store-0 a
      - power-cut store-0
      - restart store-0
      - get store-0 a
      - put store-0 b value-size=9000
      - power-cut store-0 keep=random
      - restart store-0
      - get store-0 b
      - put store-0 c value-size=9000
      - power-cut store-0 keep=torn
      - restart store-0
      - get store-0 c
checks:
  linearizable: true
