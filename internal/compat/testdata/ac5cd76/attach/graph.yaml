about: A Server goes on serving a property key that another Server has changed.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k
  - await server-1 k            # now it is in server-1's cache
  - put server-0 k
  - sleep 13s
  - get server-1 k
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3235
