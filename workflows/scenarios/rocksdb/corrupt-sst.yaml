about: A key that a secondary had served vanishes when its SST is corrupt and the WAL has switched.
system: rocksdb
steps:
  - put primary x
  - put primary y
  - catch-up secondary-0
  - get secondary-0 y
  - scan secondary-0
  - flush primary
  - put primary x           # in the next WAL, so the secondary seals the memtable that has y
  - corrupt primary *.sst
  - catch-up secondary-0
  - catch-up secondary-0
  - get secondary-0 y
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: ">= 7.10.2, < 11.10.0"   # older ones open the file later, and fail the get, which is legal
    finds: [lost-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15066
