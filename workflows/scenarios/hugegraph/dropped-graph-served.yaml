about: PD restarts, and then a graph is dropped on one Server. Another goes on serving it.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g
  - create-graph server-1 g expect=any    # for releases whose Servers do not share graphs
  - sleep 2s                              # or the read may meet graph-opened-twice
  - await server-1 graph:g
  - restart pd-0
  - await server absent within=1m         # until both reach PD again
  - drop-graph server-0 g timeout=2m
  - sleep 13s
  - get server graph:g
checks:
  staleness: 12s
known:
  - releases: "1.5.0"
    finds: [stale-read]
    roles: [server]
  - releases: "1.7.0"    # a Server hears of a drop through a watch, which it may lose when PD restarts
    finds: [stale-read]
    roles: [server]
    sometimes: true
