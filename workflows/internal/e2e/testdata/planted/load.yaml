about: Load with no fault, under a check that looks only at speed.
system: ./store.system.yaml
steps:
  - start register rate=100/s
  - sleep 1500ms
checks:
  latency: [{p50: 2s}]
