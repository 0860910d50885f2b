format: 1
name: kv/put.yaml
system: /RELEASE/kv/kv.system.yaml
release: local
seed: 1
timeout: 5s
steps:
  - put store-0 j
  - put store-0 k
  - put store-0 k
  - get store-0 k
checks:
  staleness: catch-up
