about: While files stay unreadable over many WAL switches, a secondary must keep its memtables; this samples their cost.
system: rocksdb
steps:
  - put primary k0
  - catch-up secondary-0
  - scan secondary-0
  - stats secondary-0
  - repeat: 20
    steps:
      - flush primary
      - remove primary *.sst
      - put primary k{i} value-size=1MB
      - catch-up secondary-0
      - get secondary-0 k{i}
      - stats secondary-0         # memtables, their bytes and RSS, in the history
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: "< 11.10.0"
    finds: [lost-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15066
