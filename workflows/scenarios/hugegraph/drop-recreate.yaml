about: A graph is dropped and created again. The old one must be gone, and its slow drop must spare the new one.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - create server-0 g/old
  - put server-0 g/vertex:old
  - delay server-0 store 500ms
  - together:
      - drop-graph server-0 g timeout=2m
      - - sleep 200ms
        - create-graph server-1 g timeout=1m
        - put server-1 g/vertex:new
        - get server-1 g/vertex:new
  - heal
  - get server-1 g/vertex:new fresh=true
  - sleep 13s
  - get server-1 g/old
checks:
  staleness: 12s
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"    # the old graph's schema stays in PD
    finds: [stale-read]
    roles: [server]
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    sometimes: true
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.5.0"             # as in missing-graph: server-0 never learns of the graph that server-1 made
    finds: [wrong-outcome]
    roles: [server]
    messages: ["Graph 'g' does not exist"]
    sometimes: true
