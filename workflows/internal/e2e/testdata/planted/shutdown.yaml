about: Writes, and then a clean shutdown.
system: ./store.system.yaml
steps:
  - put store-0 k{1..9}
  - shutdown store-0
