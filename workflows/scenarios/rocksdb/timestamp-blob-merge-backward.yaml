about: Going backward, an iterator asks for the blob under a merge operand by the operand's timestamp, and reports corruption.
system: rocksdb
cluster:
  secondaries: 0
  options: {comparator: leveldb.BytewiseComparator.u64ts, enable_blob_files: true, merge_operator: PutOperator}
steps:
  - put primary k
  - flush primary
  - put primary k merge=true
  - scan primary reverse=true
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [Key mismatch when reading blob]
    needs: [options.comparator, options.enable_blob_files=true, merge=true]
