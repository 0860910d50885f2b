about: A primary that opened with an empty IDENTITY file crashes when it writes an SST.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - put primary k
  - truncate primary IDENTITY size=0
  - reopen primary
  - put primary j
  - flush primary
  - scan primary
checks:
  staleness: 0s
known:
  - releases: ">= 7.3.0, < 7.4.0"
    finds: [crash]
    link: https://github.com/facebook/rocksdb/pull/10173
