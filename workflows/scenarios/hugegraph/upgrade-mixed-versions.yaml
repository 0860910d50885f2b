about: A Server on the old release goes on reading and writing while PD, and then the Store, come back on the new one.
system: hugegraph
timeout: 30s
cluster:
  pds: 1
  servers: 1
  upgrade-from: 1.5.0
steps:
  - create server-0 k
  - batch server-0 vertex:v{0..9}
  - restart pd release=new timeout=1m
  - await server-0 absent within=1m     # until the Server reaches PD again
  - create server-0 j
  - put server-0 vertex:v0
  - restart store release=new timeout=1m
  - await server-0 vertex:v1 within=1m
  - put server-0 vertex:v2
  - "scan server-0 vertex:"
checks:
  linearizable: true
