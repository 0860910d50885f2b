about: With manual_wal_flush, a checkpoint or backup of a read-only database crashes.
# GetLiveFilesStorageInfo calls FlushWAL, which writes to the newest WAL, and a read-only database has none open.
system: rocksdb
cluster:
  secondaries: 0
  readers: 1
  options: {manual_wal_flush: true}
steps:
  - put primary k
  - flush primary
  - reopen reader-0
  - get reader-0 k
  - checkpoint reader-0 copy
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [crash, wrong-outcome]
    roles: [reader]
    messages: [exit status 2, ended as unknown]
    needs: [options.manual_wal_flush=true, checkpoint reader]
    link: https://github.com/facebook/rocksdb/pull/14306
