about: With transactions, one compaction that finds the disk full stops all writes until the database is opened again.
system: rocksdb
# RocksDB makes this error fatal on purpose, to protect prepared transactions, so a search does not ask for recovery here.
cluster: {secondaries: 0}
steps:
  - prepare primary t
  - commit primary
  - repeat: 2
    steps: [put primary x, flush primary]
  - fail primary write *.sst error=ENOSPC
  - compact primary
  - heal
  - sleep 6s                         # RocksDB looks for room every 5 s
  - put primary y expect=ok
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [No space left]
    link: https://github.com/facebook/rocksdb/issues/9762
