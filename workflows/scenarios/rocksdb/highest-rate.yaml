about: The highest rate of YCSB B's mix at which p99 stays within 10 ms.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - load primary keys=100000 value-size=1KB compressibility=0.5
  - flush primary
  - find-rate register within=10ms each=1s rate=10000/s keys=100000 value-size=1KB compressibility=0.5 read-share=0.95 distribution=zipfian
checks:
  staleness: 0s
