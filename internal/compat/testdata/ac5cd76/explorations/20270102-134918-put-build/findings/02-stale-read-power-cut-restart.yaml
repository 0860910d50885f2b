format: 1
about: store-0 read j as absent, 174.6ms after it was known to be 1 (reproduced 4 of 4 times).
system: /RELEASE/kv/kv.system.yaml
build: /RELEASE/kv/no-sync.py
seed: 1
steps:
  - put store-0 j
  - power-cut store-0
  - restart store-0
  - get store-0 j
checks:
  staleness: catch-up
