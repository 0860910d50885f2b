about: With WAL compression, an open takes the old tail of a recycled WAL for corruption.
system: rocksdb
cluster:
  secondaries: 0
  options: {recycle_log_file_num: 1, wal_compression: kZSTD}
steps:
  - put primary k value-size=4KB
  - flush primary
  - put primary k value-size=4KB
  - flush primary
  - put primary k              # overwrites the start of the first WAL
  - reopen primary
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 9.1.0, < 9.3.0"
    finds: [wrong-outcome]
    link: https://github.com/facebook/rocksdb/pull/12643
