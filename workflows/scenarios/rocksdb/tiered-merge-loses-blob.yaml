about: A compaction that keeps new data out of the last level puts a merged value in a blob file, and does not record that file.
system: rocksdb
cluster:
  secondaries: 0
  options: {enable_blob_files: true, preclude_last_level_data_seconds: 3600, merge_operator: PutOperator}
steps:
  - put primary k merge=true
  - flush primary
  - get primary k
  - compact primary force=true
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [Invalid blob file number]
    needs: [options.enable_blob_files=true, options.preclude_last_level_data_seconds]
