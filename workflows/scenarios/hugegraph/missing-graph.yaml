about: A graph is created on one Server, and another never lists it.
# GraphManager tells no other Server of a new graph, and 1.5.0 does not promise that it will.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - sleep 13s
  - "scan server graph:"
checks:
  staleness: 12s
known:
  - releases: "1.5.0"
    finds: [stale-read]
    roles: [server]
