about: A secondary stops reading the current WAL once it has seen one with a higher number.
# earlier-wal-skipped has the form that its fix left.
system: rocksdb
steps:
  - put primary k
  - plant primary 000999.log   # as when the next WAL is made ahead of time
  - catch-up secondary-0
  - put primary j
  - catch-up secondary-0
  - get secondary-0 j
checks:
  staleness: catch-up
known:
  - releases: "<= 11.1.2"
    finds: [stale-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/14781
