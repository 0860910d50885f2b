about: While the Store is frozen, queries pile up until the Server refuses even to read its cached schema.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 k0
  - start register keys=1 write-rate=0 read-rate=10/s timeout=5s
  - start query rate=10/s workers=200 timeout=5s
  - sleep 2s
  - pause store-0
  - sleep 15s
  - resume store-0
  - sleep 3s
  - stop
checks:
  availability:
    - {nodes: [server-0], max: 0s, hang: 5s}
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [unavailable]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3199
