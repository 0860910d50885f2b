about: A secondary keeps serving an old value after the primary restarts.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
  - put primary k
  - kill primary
  - restart primary         # recovery writes the WAL to a file, as a flush would
  - put primary other
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: ">= 6.29.5"             # the fix for stale-after-flush does not cover it
    finds: [stale-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/issues/14444
