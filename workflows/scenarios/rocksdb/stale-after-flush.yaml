about: A secondary keeps serving a value that the primary has overwritten and flushed.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0    # the first value is now in the secondary's memtable
  - put primary k
  - flush primary           # the second goes to a file, and its WAL is deleted
  - catch-up secondary-0
  - get secondary-0 k       # the memtable hides the file
  - scan secondary-0        # an iterator compares sequence numbers, and is right
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
known:
  - releases: "< 11.10.0"
    finds: [stale-read, views-disagree]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/issues/15051
