about: After a bottommost compaction, a secondary's iterators are stale too.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0
  - put primary k
  - flush primary
  - batch primary j l       # a second file that overlaps the first, so it must be rewritten
  - flush primary
  - compact primary         # zeroes the sequence number of the newer value
  - catch-up secondary-0
  - get secondary-0 k
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
known:
  - releases: "< 11.10.0"
    finds: [stale-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/issues/15051
