about: A key that a secondary had served vanishes when its SST is missing and the WAL has switched.
system: rocksdb
steps:
  - put primary x
  - put primary y
  - catch-up secondary-0
  - get secondary-0 y
  - flush primary
  - put primary x           # in the next WAL, so the secondary seals the memtable that has y
  - remove primary *.sst
  - catch-up secondary-0
  - catch-up secondary-0
  - get secondary-0 y
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: "< 11.10.0"
    finds: [lost-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15066
