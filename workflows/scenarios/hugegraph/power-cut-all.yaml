about: Vertices that were acknowledged survive a power cut of every PD and Store under load.
system: hugegraph
cluster:
  servers: 1
steps:
  - put server-0 vertex:first timeout=2m
  - await-leader pd-leader as=first
  - start set op=put prefix=vertex: keys=100 write-rate=20/s read-rate=0 timeout=5s
  - sleep 3s
  - together: [power-cut pd, power-cut store]     # with writes in flight
  - stop
  - restart pd
  - transfer first timeout=1m                     # on 1.7.0, a node that meets a follower first hangs
  - restart store
  - await server-0 vertex:first within=3m timeout=3m fresh=true
  - repeat: 99
    steps:
      - get server-0 vertex:s{i} fresh=true
checks:
  staleness: 12s
