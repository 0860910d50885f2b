format: 1
name: rocksdb/stale-delete
about: A delete in a secondary's memtable hides a newer, flushed value from Get, after an iterator has served it.
system: rocksdb
release: 11.8.1
seed: 1
steps:
  - delete primary k
  - catch-up secondary-0
  - put primary k
  - flush primary
  - catch-up secondary-0
  - scan secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
  lost-reads: true
known: []
