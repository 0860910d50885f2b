about: Synced writes survive power cuts, and the others are lost only from the end, in whole batches.
system: rocksdb
cluster:
  options:
    write_buffer_size: 262144
steps:
  - start catch-up rate=50/s
  - start register keys=10 rate=400/s value-size=1KB
  - start batch keys=6 rate=100/s
  - start set keys=100 write-rate=20/s read-rate=10/s sync=true
  - chaos 1500ms faults=power-cut keep=random every=200ms for=20ms
  - stop
  - power-cut primary
  - restart primary
  - scan primary
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  monotonic: true
  atomic: true
