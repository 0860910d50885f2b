about: With track_and_verify_wals, a kill during the recovery from a full disk leaves a database that does not open.
# The next WAL records the size that the failed write would have given the last one. The open takes the
# difference for damage, and stops before the point up to which one family has been flushed.
system: rocksdb
cluster:
  secondaries: 0
  options: {track_and_verify_wals: true}
steps:
  - put primary a:k
  - put primary j
  - get primary j
  - hold primary sync *.sst nth=2     # recovery has flushed one family by then
  - fail primary write *.log error=ENOSPC
  - put primary k
  - await-hold primary
  - kill primary
  - heal
checks:
  staleness: catch-up
known:
  - releases: ">= 10.2.1, < 11.12.0"
    finds: [wrong-outcome]
    needs: [options.track_and_verify_wals=true, fail primary write *.log]
    messages: [Column family inconsistency, ahead of WALs]
