about: Two new graphs are each given a vertex. One shows the other's.
# A batch write in Store takes a missing graph id for a real one, so new graphs share one range of
# keys.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 1
steps:
  - create-graph server-0 g
  - create-graph server-0 h
  - put server-0 g/vertex:a
  - put server-0 h/vertex:b
  - get server-0 h/vertex:a
  - "scan server-0 g/vertex:"
  - "scan server-0 h/vertex:"
checks:
  linearizable: true
known:
  - releases: "1.7.0"
    finds: [not-linearizable, phantom-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3095
