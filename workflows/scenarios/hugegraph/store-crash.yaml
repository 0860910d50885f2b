about: Vertices that were acknowledged survive kill -9 of the Store.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - start set op=put prefix=vertex: keys=500 write-rate=50/s read-rate=2/s timeout=5s
  - sleep 4s
  - kill store-0                # with writes in flight
  - stop
  - restart store-0
  - await server-0 vertex:s0 within=2m timeout=2m
  - scan server-0 vertex: fresh=true
checks:
  staleness: 12s
  lost-reads: true
