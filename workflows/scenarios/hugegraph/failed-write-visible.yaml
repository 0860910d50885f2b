about: A Server serves a change that never reached PD, and later takes it back.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k
  - await server-0 k
  - cut server-0 pd
  - put server-0 k timeout=2s
  - get server-0 k
  - heal
  - await server-0 absent within=30s    # until it can reach PD again
  - get server-0 k fresh=true
checks:
  monotonic: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [backward-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
