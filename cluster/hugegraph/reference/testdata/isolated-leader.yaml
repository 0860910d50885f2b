about: A leader that is cut off answers no read, and Servers move on to its successor.
system: hugegraph
cluster:
  servers: 2
steps:
  - put server-0 k
  - put pd-0 kv:k
  - await server-1 k
  - partition pd-leader as=old
  - put server-0 k expect=ok
  - await server-1 k
  - put pd-leader kv:k expect=ok
  - get old kv:k timeout=1s expect=unknown
  - heal
  - get old kv:k timeout=1m
checks:
  lost-reads: true
