about: A compaction drops ingested keys while a snapshot of a database that nothing has written to is held.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - ingest primary a b         # into an empty database, so with sequence number 0
  - snapshot primary s
  - compact primary force=true
  - scan primary
checks:
  staleness: 0s
known:
  - releases: "< 9.10.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/13155
