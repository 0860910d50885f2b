about: The service keeps every write that it acknowledged through power cuts, unless sync is false.
system: ./service.system.yaml
steps:
  - start register rate=200/s
  - repeat: 3
    steps:
      - put store-0 last
      - power-cut store-0
      - restart store-0
      - get store-0 last
      - sleep 100ms
checks:
  linearizable: true
