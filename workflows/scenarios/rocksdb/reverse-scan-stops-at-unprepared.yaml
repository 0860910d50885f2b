about: With the write-unprepared policy, a reverse scan misses a write that is newer than one which a transaction has rolled back.
# It reads a key's versions from the oldest, and stops at the first that it may not see. The transaction is still open, so that is its write.
system: rocksdb
cluster:
  secondaries: 0
  transaction-options: {write_policy: 2, default_write_batch_flush_threshold: 1}
steps:
  - begin primary txn=t
  - save-point primary txn=t
  - put primary k txn=t
  - put primary j txn=t
  - rollback primary to-save-point=true txn=t
  - put primary k
  - scan primary reverse=true
checks:
  staleness: 0s
known:
  - releases: ">= 11.6.0"
    finds: [stale-read]
    needs: [transaction-options.write_policy, transaction-options.default_write_batch_flush_threshold, rollback primary, reverse=true]
