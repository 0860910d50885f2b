about: A Store acknowledges a write that its raft log has not taken within 10 s. A kill then loses it.
# When its wait for raft runs out, the Store has no error to report, and so answers that all is well.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 vertex:first timeout=2m
  - put server-0 vertex:a
  - hold store-0 write raft/*/log/*.log
  - put server-0 vertex:a timeout=20s expect=any
  - kill store-0
  - heal
  - await server-0 vertex:first within=3m timeout=3m fresh=true
  - sleep 13s
  - get server-0 vertex:a fresh=true
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
