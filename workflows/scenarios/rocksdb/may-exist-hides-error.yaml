about: KeyMayExist says that a key is absent when reading it fails, here through the bug of protected-block-without-timestamps.
# It returns true only for a read that worked or was incomplete.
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
  - get primary k may-exist=true
audit: false     # its reads would meet the other bug
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [stale-read]
    needs: [options.block_protection_bytes_per_key, options.persist_user_defined_timestamps=false, may-exist=true]
