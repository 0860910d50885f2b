format: 1
about: store-0 read j as absent, 202.4ms after it was known to be 1 (reproduced 5 of 5 times).
system: /RELEASE/kv/kv.system.yaml
build: /RELEASE/kv/no-sync.py
seed: 1
steps:
  - put store-0 j
  - power-cut store-0 write log
  - put store-0 k
  - restart store-0
  - get store-0 j
checks:
  staleness: catch-up
