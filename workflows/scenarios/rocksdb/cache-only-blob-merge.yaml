about: A cache-only get of a merged key must decline if the base value is in a blob file, not report corruption.
system: rocksdb
cluster:
  secondaries: 0
  options: {merge_operator: StringAppendOperator, enable_blob_files: true}
steps:
  - put primary k
  - flush primary
  - append primary k
  - flush primary
  - get primary k              # caches the blocks, but not the blob
  - get primary k cache-only=true
checks:
  staleness: 0s
known:
  - releases: "< 9.1.0"
    finds: [wrong-outcome]
    link: https://github.com/facebook/rocksdb/pull/12462
