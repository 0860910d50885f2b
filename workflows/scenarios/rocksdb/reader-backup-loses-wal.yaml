about: A backup of a read-only database reports success, but leaves out every write that is only in the WAL.
# GetLiveFilesStorageInfo keeps the WALs up to the current number, which is 0 in a read-only
# database.
system: rocksdb
cluster: {secondaries: 0, readers: 1}
steps:
  - put primary k
  - reopen reader-0
  - get reader-0 k
  - backup reader-0 nightly
  - reopen reader-0 from=nightly
  - get reader-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 9.4.0"
    finds: [stale-read]
    roles: [reader]
