about: Where a flush leaves out user timestamps, VerifyChecksum crashes on an SST that has a range delete.
# It opens each SST as if timestamps were kept, and cuts one off a key that is too short. The C API has it from 11.8.1.
system: rocksdb
cluster:
  secondaries: 0
  options:
    comparator: leveldb.BytewiseComparator.u64ts
    persist_user_defined_timestamps: false
    allow_concurrent_memtable_write: false
steps:
  - put primary k
  - get primary k
  - delete-range primary a b
  - flush primary
  - inspect primary
checks:
  staleness: 0s
known:
  - releases: ">= 11.8.1"
    finds: [crash, wrong-outcome]
    needs: [options.persist_user_defined_timestamps=false, delete-range primary, inspect primary]
