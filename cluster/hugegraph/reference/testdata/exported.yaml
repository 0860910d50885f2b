about: Each sort of step that the reference takes, for the exported script to repeat.
system: hugegraph
cluster: {pds: 1, servers: 2}
steps:
  - put server-0 k
  - put server-0 k
  - get server-1 k fresh=true
  - append server-0 list
  - append server-0 list
  - get server-0 list
  - create server-0 label:l
  - create server-0 label:l expect=fail
  - "scan server-0 label:"
  - delete server-0 label:l
  - get server-0 label:l
  - append server-0 indexes:i
  - get server-0 indexes:i
  - get server-0 graph:g
  - create-graph server-0 g
  - put server-0 g/k
  - get server-0 g/k
  - get server-0 graph:g
  - drop-graph server-0 g
  - get server-0 graph:g
checks:
  linearizable: true
  lost-reads: true
