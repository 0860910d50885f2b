about: With reused WALs and optimize_manifest_for_recovery, a database that was closed cleanly does not open.
# The close marks each empty family as flushed past the newest WAL. The open takes that WAL's old records for damage before the mark.
system: rocksdb
cluster:
  secondaries: 0
  options: {recycle_log_file_num: 2, optimize_manifest_for_recovery: true}
steps:
  - put primary j
  - flush primary
  - put primary a:k
  - put primary k
  - flush primary default
  - get primary a:k
  - reopen primary
  - get primary a:k
checks:
  staleness: 0s
known:
  - releases: ">= 11.3.0"
    finds: [wrong-outcome]
    messages: [Column family inconsistency]
    needs: [options.recycle_log_file_num, options.optimize_manifest_for_recovery=true]
