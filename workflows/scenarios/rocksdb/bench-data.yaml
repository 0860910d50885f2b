about: Size on disk, and latency of gets and puts, on a million compacted keys. Vary an option to choose its value.
system: rocksdb
timeout: 2m                     # for the compaction
cluster:
  secondaries: 0
steps:
  - load primary keys=1000000 value-size=100..400 compressibility=0.5
  - flush primary
  - compact primary
  - start register keys=1000000 value-size=100..400 compressibility=0.5 rate=10000/s read-share=0.9 warmup=1s
  - sleep 4s
checks:
  staleness: 0s
