about: "A control: synced writes survive kill -9 of the primary, and stay linearizable."
system: rocksdb
cluster:
  secondaries: 0
  options:
    write_buffer_size: 262144
steps:
  - start register keys=10 rate=600/s sync=true value-size=1KB
  - start batch keys=6 rate=200/s sync=true
  - start set keys=100 write-rate=50/s read-rate=10/s sync=true
  - chaos 1500ms faults=kill every=200ms for=20ms
  - stop
  - restart primary
  - scan primary
checks:
  linearizable: true
  staleness: 0s
  lost-reads: true
  monotonic: true
  atomic: true
