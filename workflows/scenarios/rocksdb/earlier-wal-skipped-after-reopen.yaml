about: A secondary that has seen a stray WAL never reads the lower-numbered one that the primary starts as it opens again.
# The cause is that of earlier-wal-skipped.
system: rocksdb
steps:
  - plant primary 000999.log
  - catch-up secondary-0
  - unplant primary
  - reopen primary
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    needs: [plant primary, reopen primary]
    roles: [secondary]
