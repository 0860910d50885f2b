about: A Server leaves out of its list a property key that another Server has created.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - scan server-1
  - create server-0 k
  - sleep 13s
  - scan server-1               # a get of the new name would reload the cache
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/2617
