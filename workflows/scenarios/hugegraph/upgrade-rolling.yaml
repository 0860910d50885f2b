about: PD, the Store and the Server are upgraded in turn, with their data. The schema, vertices, edges and index are all there.
system: hugegraph
timeout: 30s
cluster:
  pds: 1
  servers: 1
  upgrade-from: 1.5.0
steps:
  - create server-0 k
  - create-index server-0 person secondary rebuild=false
  - batch server-0 typed:person.p{0..9}
  - batch server-0 edge:a.b{0..9}
  - snapshot store                      # so some comes back from a snapshot, and the rest from the log
  - put server-0 typed:person.p{5..14}
  - restart pd release=new timeout=1m
  - restart store release=new timeout=1m
  - restart server release=new timeout=1m
  - get server-0 k
  - scan server-0 typed:person.
  - put server-0 typed:person.p{10..19}    # the new release may keep these apart from the old ones
  - scan server-0 typed:person.
  - scan server-0 typed:person. via=secondary
  - scan server-0 edge:a.
checks:
  linearizable: true
known:
  - releases: "1.5.0"     # the old release; 1.7.0 keeps each graph under the space DEFAULT, and neither looks where the other does
    finds: [not-linearizable, wrong-outcome]
    messages: [NoIndexException]
    roles: [server]
    sometimes: true       # it depends on the new release too
