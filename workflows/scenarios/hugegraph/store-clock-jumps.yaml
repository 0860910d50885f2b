about: Vertices stay whole and fresh while the wall clocks of PD and of the leading Store jump an hour each way.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{0..9} timeout=2m
  - start register prefix=vertex:r keys=5 write-rate=1/s read-rate=5/s timeout=30s
  - sleep 3s
  - skew store-leader +1h as=leader
  - sleep 10s
  - skew leader -1h
  - sleep 10s
  - unskew leader
  - skew pd-0 +1h
  - sleep 25s
  - skew pd-0 -1h
  - sleep 25s
  - heal
  - sleep 5s
  - stop
checks:
  linearizable: true
  lost-reads: true
  availability:
    - {nodes: [server], max: 10s}
