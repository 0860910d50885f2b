about: The whole cluster is shut down and started again. Its schema, vertices, edges and index are all there.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - create server-0 k id=true
  - create-index server-0 person secondary rebuild=false
  - batch server-0 typed:person.p{0..9} timeout=2m
  - batch server-0 edge:a.b{0..9}
  - snapshot store                      # so some comes back from a snapshot, and the rest from the log
  - put server-0 typed:person.p{5..14}
  - shutdown server
  - shutdown store timeout=4m           # a Store of 1.7.0 takes three minutes to end
  - shutdown pd
  - restart pd
  - restart store
  - await-replicas store timeout=2m
  - restart server
  - put server-0 vertex:w{0..9}         # a write is what tells a Server of a new leader
  - get server-0 k
  - create server-0 k expect=fail
  - create server-0 j id=true
  - scan server-0 typed:person.
  - scan server-0 typed:person. via=secondary
  - scan server-0 edge:a.
checks:
  linearizable: true
  lost-updates: true
