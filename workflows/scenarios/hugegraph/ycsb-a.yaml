about: "YCSB A on vertices: half reads and half updates, of a few hot keys."
system: hugegraph
cluster:
  pds: 1
  servers: 1
  jvm: benchmark
steps:
  - load server-0 prefix=vertex: keys=10000 value-size=1KB compressibility=0.5
  - http store-0 GET /test/flush
  - start register prefix=vertex: keys=10000 value-size=1KB compressibility=0.5 rate=100/s read-share=0.5 distribution=zipfian warmup=15s
  - sleep 30s
checks:
  staleness: 0s
