format: 1
name: rocksdb/stale-after-flush
about: A secondary keeps serving a value that the primary has overwritten and flushed.
system: rocksdb
release: 11.8.1
seed: 1
steps:
  - put primary k
  - catch-up secondary-0
  - put primary k
  - flush primary
  - catch-up secondary-0
  - get secondary-0 k
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
known: []
