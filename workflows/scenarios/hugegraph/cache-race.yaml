about: A Server reloads its cache while it is read and written, and for a moment loses keys or goes back to old values.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - start set keys=100 write=server-1 write-rate=50/s read=server-1 read-rate=40/s workers=2
  - sleep 2s
  - start reload nodes=server-1 rate=10/s
  - start register keys=2 write=server-1 write-rate=20/s read=server-1 read-rate=100/s workers=1
  - together:
      - sleep 15s
      - repeat: 20
        steps:
          - create server-1 sd{i} expect=any
          - sleep 100ms
          - delete server-1 sd{i} expect=any
          - sleep 100ms
  - stop
checks:
  lost-reads: true
  monotonic: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read, backward-read]
    roles: [server]
    sometimes: true
    link: https://github.com/apache/hugegraph/pull/3237
