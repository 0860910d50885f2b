about: A read-only database does not find a value that is in a blob file.
system: rocksdb
cluster:
  secondaries: 0
  readers: 1
  options: {enable_blob_files: true}
steps:
  - put primary k
  - flush primary
  - reopen reader-0
  - get reader-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [reader]
    link: https://github.com/facebook/rocksdb/issues/12503
