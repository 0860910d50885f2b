about: A Server reloads its cache while it is read and written, and for a moment loses or revives keys.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - start set keys=300 write=server-1 write-rate=100/s read=server-1 read-rate=100/s
  - sleep 3s
  - start reload nodes=server-1 rate=20/s
  - start register keys=3 write=server-1 write-rate=20/s read=server-1 read-rate=100/s
  - repeat: 30
    steps:
      - create server-1 sd{i} expect=any
      - sleep 100ms
      - delete server-1 sd{i} expect=any
      - sleep 100ms
  - stop
checks:
  lost-reads: true
  monotonic: true
