about: Each Store in turn is made the leader, with no fault. A scan just after comes back short or empty, with no error.
# A Server asks the Stores that it takes for leaders, and BusinessHandlerImpl scans only the
# partitions that each leads now. Nothing notices that a partition was left out.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{00..29} timeout=2m
  - await-replicas store
  - "scan server-0 vertex:"
  - repeat: 6                           # a Server may learn of one move in time
    steps:
      - transfer store-{i%3}
      - "scan server-0 vertex:"
checks:
  lost-reads: true
known:
  - releases: "1.5.0"
    finds: [lost-read]
    roles: [server]
