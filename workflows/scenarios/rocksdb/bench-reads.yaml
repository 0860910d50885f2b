about: Latency of paced gets on a primary and a secondary, beside a steady stream of writes.
system: rocksdb
steps:
  - start register keys=500 write-rate=500/s read-rate=2000/s value-size=256 warmup=1s
  - start catch-up every=50ms warmup=1s
  - sleep 5s
  - stop
checks:
  staleness: catch-up
  lost-reads: true
