about: A Server goes on serving a property key that another Server has deleted.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create server-0 k
  - await server-1 k
  - delete server-0 k
  - sleep 13s
  - get server-1 k
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
