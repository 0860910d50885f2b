about: Flushing one column family leaves another that shares its WAL readable.
system: rocksdb
steps:
  - put primary a:x
  - put primary b:y
  - catch-up secondary-0
  - scan secondary-0
  - flush primary a         # b:y is still only in the first WAL
  - catch-up secondary-0
  - get secondary-0 b:y
  - put primary a:z         # in the second WAL
  - put primary b:z
  - catch-up secondary-0
  - get secondary-0 a:x
  - get secondary-0 b:y
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
