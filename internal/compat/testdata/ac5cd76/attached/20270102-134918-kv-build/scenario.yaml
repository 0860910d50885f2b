format: 1
name: attach/kv.yaml
system: /RELEASE/kv/kv.system.yaml
seed: 1
steps:
  - put store-0 k
  - get store-0 k
checks:
  linearizable: true
