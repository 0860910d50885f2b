about: A secondary that cannot open a new SST drops the value that it had served, and serves the one before.
system: rocksdb
steps:
  - put primary k
  - flush primary
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
  - flush primary
  - remove primary *.sst
  - put primary j           # in the next WAL, so the secondary seals the memtable that has k
  - catch-up secondary-0
  - get secondary-0 k
checks:
  monotonic: true
known:
  - releases: "< 11.10.0"
    finds: [backward-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15066
