about: "YCSB F: half reads, and half reads that are followed by an update of the key."
system: rocksdb
cluster:
  secondaries: 0
steps:
  - load primary keys=100000 value-size=1KB compressibility=0.5
  - flush primary
  - start read-modify-write keys=100000 value-size=1KB compressibility=0.5 rate=10000/s read-share=0.5 distribution=zipfian warmup=1s
  - sleep 6s
checks:
  staleness: 0s
