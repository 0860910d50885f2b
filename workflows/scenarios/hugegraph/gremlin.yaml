about: Gremlin and REST agree on vertices and edges, through writes and deletes. It needs Java 11.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 1
steps:
  - batch server-0 typed:person.p{0..4}
  - batch server-0 edge:a.b edge:a.c edge:b.c
  - put server-0 typed:person.p1
  - delete server-0 typed:person.p2
  - delete server-0 edge:a.c
  - get server-0 typed:person.p{0..4}
  - get server-0 typed:person.p{0..4} via=gremlin
  - scan server-0 typed:person. via=gremlin
  - get server-0 edge:a.b via=gremlin
  - get server-0 edge:a.c via=gremlin
  - "scan server-0 edge: via=gremlin"
checks:
  linearizable: true
