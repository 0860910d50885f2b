about: Every acknowledged write survives a pause, a kill and a power cut.
system: ./kv.system.yaml
steps:
  - start register rate=100/s
  - sleep 300ms
  - pause store-0
  - sleep 200ms
  - resume store-0
  - kill store-0
  - restart store-0
  - sleep 300ms
  - put store-0 last
  - power-cut store-0
  - restart store-0
  - get store-0 last
  - sleep 300ms
checks:
  linearizable: true
