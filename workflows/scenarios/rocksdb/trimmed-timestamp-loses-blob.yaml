about: A compaction that gives up old user timestamps zeroes a key's own, and its blob then no longer matches it.
system: rocksdb
cluster:
  secondaries: 0
  options: {comparator: leveldb.BytewiseComparator.u64ts, enable_blob_files: true}
steps:
  - put primary k
  - get primary k
  - compact primary trim=true
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4, < 11.14.0"
    finds: [wrong-outcome]
    messages: [Key mismatch when reading blob]
    needs: [options.comparator, options.enable_blob_files=true]
