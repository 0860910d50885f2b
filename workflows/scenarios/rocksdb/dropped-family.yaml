about: Dropping one column family and creating another costs the rest nothing.
system: rocksdb
steps:
  - batch primary k a:k gone:k
  - catch-up secondary-0
  - scan secondary-0
  - drop-family primary gone
  - batch primary before a:before
  - create-family primary late
  - batch primary after a:after late:k
  - catch-up secondary-0
  - scan secondary-0
  - flush primary default a
  - catch-up secondary-0
  - get secondary-0 k
  - get secondary-0 a:before
  - get secondary-0 a:after
  - scan secondary-0
  - scan primary
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
