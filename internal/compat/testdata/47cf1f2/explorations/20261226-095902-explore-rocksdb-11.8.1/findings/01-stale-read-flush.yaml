format: 1
about: secondary-0 read k as 1, 6.939ms after it was known to be 2 (reproduced 10 of 10 times). It has the shape of rocksdb/stale-after-flush.
system: rocksdb
release: 11.8.1
seed: 1
steps:
  - put primary k
  - catch-up secondary-0
  - put primary k
  - flush primary
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
