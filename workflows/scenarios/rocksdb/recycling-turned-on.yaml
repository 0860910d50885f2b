about: Once recycling is turned on, a WAL from before is reused, and the next open replays its old records.
system: rocksdb
cluster:
  secondaries: 0
  options: {avoid_flush_during_recovery: true}
steps:
  - put primary k
  - reopen primary options=recycle_log_file_num=1
  - put primary j
  - flush primary              # the first WAL is now free
  - put primary k
  - flush primary              # and is the current one, with nothing new in it
  - reopen primary
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 9.1.0, < 9.2.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/12591
