about: A primary crashes as it opens, if a transaction is still prepared in a column family that was dropped.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - prepare primary a:k
  - drop-family primary a
  - restart primary
known:
  - releases: "> 9.4.0"
    finds: [crash, wrong-outcome]
