about: Writes, and then a power cut. It reads nothing, checks nothing, and leaves the node down.
system: ./store.system.yaml
steps:
  - load store-0 keys=20
  - put store-0 long value-size=10KB
  - put store-0 k3
  - delete store-0 k4
  - power-cut store-0
