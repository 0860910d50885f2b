format: 1
name: kv/cut.yaml
system: /RELEASE/kv/kv.system.yaml
build: /RELEASE/kv/server.py
seed: 1
steps:
  - put store-0 k
  - power-cut store-0
  - restart store-0
  - get store-0 k
checks:
  staleness: catch-up
