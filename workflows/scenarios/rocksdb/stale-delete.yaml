about: A delete in a secondary's memtable hides a newer, flushed value from Get, after an iterator has served it.
system: rocksdb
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
known:
  - releases: "< 11.10.0"
    finds: [lost-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/issues/15051
