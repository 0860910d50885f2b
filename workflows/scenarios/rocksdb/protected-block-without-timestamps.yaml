about: Where a flush leaves out user timestamps, the checksums that protect a block in memory report corruption in sound data.
system: rocksdb
cluster:
  secondaries: 0
  options:
    comparator: leveldb.BytewiseComparator.u64ts
    persist_user_defined_timestamps: false
    allow_concurrent_memtable_write: false
    block_protection_bytes_per_key: 8
steps:
  - put primary k
  - get primary k
  - flush primary
  - scan primary
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [per key-value checksum]
    needs: [options.block_protection_bytes_per_key, options.persist_user_defined_timestamps=false]
