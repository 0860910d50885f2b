about: After a graph is cleared, a new property key must not get the id of one that is still there.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - create-graph server-1 g timeout=1m expect=any    # for releases whose Servers do not share graphs
  - create server-0 g/old
  - await server-1 g/old
  - clear-graph server-0 g timeout=1m
  - create server-1 g/new       # its first, so it asks PD for ids
  - scan server-1 g/ fresh=true
  - scan server-1 g/
checks:
  lost-reads: true
