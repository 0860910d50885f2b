about: With track_and_verify_wals and manual_wal_flush, a failed flush of the WAL sometimes leaves a database that does not open.
# The next WAL records the sequence number of the write that never reached the last one. The open takes the difference for damage.
system: rocksdb
cluster:
  secondaries: 0
  options: {manual_wal_flush: true, track_and_verify_wals: true, wal_recovery_mode: kTolerateCorruptedTailRecords}
steps:
  - put primary k wal=false
  - get primary k
  - fail primary write *.log
  - put primary j
  - flush-wal primary
  - reopen primary
checks:
  staleness: catch-up
known:
  - releases: ">= 10.2.1"
    finds: [wrong-outcome]
    messages: [Mismatched last sequence number]
    sometimes: true
    needs: [options.manual_wal_flush=true, options.track_and_verify_wals=true, fail primary write *.log]
