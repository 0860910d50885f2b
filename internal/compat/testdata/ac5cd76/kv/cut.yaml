system: ./kv.system.yaml
steps:
  - put store-0 k
  - power-cut store-0
  - restart store-0
  - get store-0 k
checks: {staleness: catch-up}
