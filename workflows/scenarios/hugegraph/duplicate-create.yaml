about: Two Servers create the same name at once, and both succeed.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - start create-race keys=30 write-rate=10/s read-rate=0
  - sleep 4s
  - stop
checks:
  lost-updates: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [duplicate-create]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
