about: "YCSB B: 95% reads and 5% updates, of a few hot keys."
system: rocksdb
cluster:
  secondaries: 0
steps:
  - load primary keys=100000 value-size=1KB compressibility=0.5
  - flush primary
  - start register keys=100000 value-size=1KB compressibility=0.5 rate=10000/s read-share=0.95 distribution=zipfian warmup=1s
  - sleep 6s
checks:
  staleness: 0s
