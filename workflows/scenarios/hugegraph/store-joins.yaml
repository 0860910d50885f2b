about: A fourth Store joins under writes, and PD moves a replica to it while the leaders take snapshots. Every vertex is there.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 4
  servers: 1
steps:
  - batch server-0 vertex:v{000..999} value-size=4KB timeout=2m
  - snapshot store-0                    # so the new replica is copied from a snapshot
  - snapshot store-1
  - snapshot store-2
  - join store-3
  - start set op=put prefix=vertex: keys=100 write-rate=5/s read-rate=0 timeout=20s
  - together:
      - http pd-0 GET /v1/task/balancePartitions status=200
      - repeat: 10
        steps:
          - snapshot store-leader expect=any timeout=5s
          - sleep 1s
  - sleep 5s
  - http store-3 GET / status=200 contains='"partitionCount":1'
  - stop
  - "scan server-0 vertex:"
checks:
  linearizable: true
