about: Each Store and Server is shut down and restarted in turn under writes, once the last has caught up. No acknowledged vertex is lost.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 2
steps:
  - put server vertex:first timeout=2m
  - start set op=put prefix=vertex: keys=200 write=server write-rate=4/s read-rate=0 timeout=5s
  - repeat: 3
    steps:
      - shutdown store-{i-1} timeout=4m    # a Store of 1.7.0 takes three minutes to end
      - restart store-{i-1}
      - await-replicas store
  - repeat: 2
    steps:
      - shutdown server-{i-1}
      - restart server-{i-1}
  - stop
  - get server-0 vertex:s{0..199} fresh=true
checks:
  staleness: 12s
  leaderless: 15s
