about: When one SST of an atomic flush is missing, neither column family may lose keys.
system: rocksdb
cluster:
  options:
    atomic_flush: true
steps:
  - batch primary a:x b:y
  - catch-up secondary-0
  - scan secondary-0
  - flush primary a b
  - remove primary *.sst family=b   # a's file is whole, but the group cannot be installed
  - catch-up secondary-0
  - scan secondary-0
  - batch primary a:next b:next     # in the next WAL, so both memtables are sealed
  - catch-up secondary-0
  - catch-up secondary-0
  - get secondary-0 a:x
  - get secondary-0 b:y
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: "< 11.10.0"
    finds: [lost-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15066
