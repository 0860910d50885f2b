about: Every way to read a vertex or an edge gives the same answer, by id, label, index, either end, or page.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 1
steps:
  - get server-0 edge:c.b0                    # before there is any label
  - put server-0 edge:c.b0
  - batch server-0 typed:person.p{00..24}
  - create-index server-0 person secondary    # over the vertices that are there
  - create-index server-0 person range
  - create-index server-0 user unique
  - put server-0 typed:person.p{20..29}
  - delete server-0 typed:person.p{00..04}
  - get server-0 typed:person.p{00..29..4}
  - get server-0 typed:person.p{00..29..4} via=secondary
  - scan server-0 typed:person.
  - scan server-0 typed:person. via=all
  - scan server-0 typed:person. via=secondary
  - scan server-0 typed:person. via=range
  - scan server-0 typed:person. page=7
  - scan server-0 typed:person. via=secondary page=7
  - create server-0 unique:user.ann
  - create server-0 unique:user.ann expect=fail
  - scan server-0 unique:user.
  - batch server-0 edge:a.b{0..9}
  - delete server-0 edge:a.b1
  - get server-0 edge:a.b{0..2} via=out
  - get server-0 edge:a.b{0..2} via=in
  - scan server-0 edge:a. page=4
  - "scan server-0 edge:"
  - create server-0 first id=true
  - create server-0 second id=true
  - put server-0 vertex:v
  - "scan server-0 vertex:"
  - delete server-0 vertex:absent expect=fail
  - get server-0 unloaded/k expect=refused
  - http server-0 GET /graphs/hugegraph/schema/edgelabels contains=stalemate_edge
checks:
  linearizable: true
  lost-updates: true
