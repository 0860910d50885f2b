about: A compaction that keeps new data out of the last level sometimes records an SST that it has deleted, and writes stop.
system: rocksdb
cluster:
  secondaries: 0
  options: {preclude_last_level_data_seconds: 3600, enable_blob_files: true, memtable_max_range_deletions: 1}
steps:
  - batch primary k{015..024}
  - get primary k015
  - delete-range primary k195 k195x
  - delete-range primary k007 k007x
  - delete-range primary k124x k126
  - reopen primary
  - ingest primary k{000..099}
  - put primary k120
  - sleep 200ms
  - put primary k167
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [No such file, Invalid blob file number]
    sometimes: true
    needs: [options.enable_blob_files=true, options.preclude_last_level_data_seconds]
