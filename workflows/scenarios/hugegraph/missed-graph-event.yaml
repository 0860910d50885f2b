about: A graph is created while a Server's links to PD are down. Once they are back, it still runs no Gremlin on it. It needs Java 11.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 2
steps:
  - cut server-1 pd
  - create-graph server-0 g expect=ok
  - put server-0 g/vertex:a expect=ok
  - heal
  - sleep 13s
  - get server-0 g/vertex:a via=gremlin
  - get server-1 g/vertex:a via=gremlin
checks:
  availability:
    - {nodes: [server], max: 0s, hang: 30s}
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [unavailable]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3151
