about: After a WAL could not be synced, recovery flushes one family at a time, so a power cut during it keeps half of a batch.
# The fix for kill-in-wal-recovery is only for manual_wal_flush.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - batch primary k a:k
  - flush primary
  - batch primary k a:k
  - get primary k
  - hold primary sync *.sst nth=2     # recovery has flushed one family by then
  - fail primary sync *.log error=ENOSPC
  - put primary j sync=true
  - await-hold primary
  - power-cut primary
  - heal
  - scan primary
checks:
  atomic: true
  staleness: catch-up
known:
  - releases: ">= 6.29.5, < 11.12.0"
    finds: [torn-batch, stale-read]
    needs: [fail primary sync *.log, sync=true]
