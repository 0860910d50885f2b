about: A transaction that is prepared before a flush, and committed in a later WAL, is served.
system: rocksdb
steps:
  - prepare primary x
  - put primary y
  - catch-up secondary-0
  - scan secondary-0        # x is not committed, and must not show
  - flush primary           # the flush record now covers the WAL that has x's data
  - catch-up secondary-0
  - commit primary
  - catch-up secondary-0
  - get secondary-0 x
  - catch-up secondary-0
  - get secondary-0 x
  - get secondary-0 y
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
