about: "YCSB E: 95% scans of up to 100 keys, and 5% inserts."
system: rocksdb
cluster:
  secondaries: 0
steps:
  - load primary keys=100000 value-size=1KB compressibility=0.5
  - flush primary
  - start short-scans keys=100000 value-size=1KB compressibility=0.5 rate=1000/s read-share=0.95 distribution=zipfian insert=true length=100 warmup=1s
  - sleep 6s
checks:
  staleness: 0s
