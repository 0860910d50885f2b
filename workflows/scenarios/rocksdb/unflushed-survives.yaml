about: Data that the primary has not flushed stays readable through any number of catch-ups.
system: rocksdb
steps:
  - repeat: 5
    steps:
      - put primary k{i}
      - put primary latest
      - catch-up secondary-0
      - catch-up secondary-0      # has nothing new to read
      - get secondary-0 k1
      - get secondary-0 latest
      - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
  monotonic: true
