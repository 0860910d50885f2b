about: "YCSB D: 95% reads, mostly of the newest keys, and 5% inserts."
system: rocksdb
cluster:
  secondaries: 0
steps:
  - load primary keys=100000 value-size=1KB compressibility=0.5
  - flush primary
  - start register keys=100000 value-size=1KB compressibility=0.5 rate=10000/s read-share=0.95 distribution=latest warmup=1s
  - sleep 6s
checks:
  staleness: 0s
