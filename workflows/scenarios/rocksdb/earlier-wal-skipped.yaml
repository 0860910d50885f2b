about: A secondary that has seen a WAL with a high number never reads a later WAL with a lower one.
# This is what the fix for future-wal left: FindNewLogNumbers skips each WAL below the lowest that it has open.
system: rocksdb
steps:
  - put primary j
  - plant primary 000999.log   # as when a WAL is made ahead of time
  - catch-up secondary-0
  - get secondary-0 j
  - flush primary              # starts a WAL with a lower number
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [secondary]
