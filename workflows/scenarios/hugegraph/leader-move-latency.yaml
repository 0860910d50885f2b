about: Each Store in turn is handed the partitions, under load and with no fault. No write should wait for a second.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:r{0..9} timeout=2m
  - await-replicas store
  - start register prefix=vertex:r keys=10 write-rate=20/s read-rate=0 warmup=2s
  - sleep 3s
  - repeat: 3
    steps:
      - transfer store-{i%3}
      - sleep 3s
  - stop
checks:
  latency:
    - {op: put, p99: 1s}
known:
  - releases: "1.5.0 || 1.7.0"    # a Server that meets the old leader sleeps for a second before it tries the new one
    finds: [too-slow]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/2763
