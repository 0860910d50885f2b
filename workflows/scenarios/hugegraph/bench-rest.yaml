about: Latency of paced REST calls, for vertices on one Server and for the cached schema on another.
system: hugegraph
cluster:
  pds: 1
  servers: 2
  jvm: benchmark                # the default JIT, which the warm-up is for
steps:
  - repeat: 10
    steps:
      - put server-1 k{i}
  - put server-1 k0
  - put server-0 vertex:k0
  - start register name=vertices prefix=vertex: keys=100 write=server-0 read=server-0 write-rate=25/s read-rate=50/s warmup=20s
  - start register name=schema keys=11 read=server-1 write-rate=0 read-rate=50/s warmup=20s
  - sleep 45s
  - stop
checks:
  staleness: 12s
  lost-reads: true
