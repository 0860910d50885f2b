about: A graph is dropped and created again. The old one must be gone, and its slow drop must spare the new one.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - create server-0 g/old
  - put server-0 g/vertex:old
  - delay server-0 store 200ms
  - together:
      - drop-graph server-0 g timeout=2m
      - - sleep 200ms
        - create-graph server-1 g timeout=1m
        - put server-1 g/vertex:new
        - get server-1 g/vertex:new
  - heal
  - get server-1 g/vertex:new fresh=true
  - get server-1 g/old fresh=true
checks:
  staleness: 12s
  lost-reads: true
