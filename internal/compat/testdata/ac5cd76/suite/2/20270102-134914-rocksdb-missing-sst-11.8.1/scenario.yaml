format: 1
name: rocksdb/missing-sst
about: A secondary that cannot open a new SST still serves what it had.
system: rocksdb
release: 11.8.1
seed: 1
steps:
  - put primary y
  - catch-up secondary-0
  - get secondary-0 y
  - flush primary
  - remove primary *.sst
  - catch-up secondary-0
  - get secondary-0 y
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
