about: Vertices that were acknowledged survive kill -9 of the Store.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 vertex:first
  - start set op=put prefix=vertex: keys=200 write-rate=40/s read-rate=0 timeout=5s
  - sleep 4s
  - kill store-0                # with writes in flight
  - stop
  - restart store-0
  - await server-0 vertex:first within=2m timeout=2m fresh=true
  - repeat: 199
    steps:
      - get server-0 vertex:s{i} fresh=true
checks:
  staleness: 12s
