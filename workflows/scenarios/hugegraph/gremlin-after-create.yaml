about: Gremlin must answer for a graph as soon as its create has returned. It needs Java 11.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 1
steps:
  - repeat: 3
    steps:
      - create-graph server-0 g{i}
      - get server-0 g{i}/vertex:a via=gremlin
      - put server-0 g{i}/vertex:v{i}
      - get server-0 g{i}/vertex:v{i} via=gremlin
checks:
  linearizable: true
