about: One Store of four is killed, and stays down. Each partition keeps two replicas, so reads and writes must come back.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 4
  servers: 1
steps:
  - batch server-0 vertex:r{0..9} timeout=2m
  - await-replicas store-leader
  - start register prefix=vertex:r keys=10 write-rate=2/s read-rate=4/s timeout=10s
  - sleep 2s
  - kill store-leader
  - sleep 30s
  - stop
checks:
  availability:
    - {nodes: [server], max: 20s}    # an election takes 3 to 6 s, and a Server waits up to 8 s between tries
