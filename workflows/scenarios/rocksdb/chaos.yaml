about: Concurrent writes, reads, catch-ups and flushes, with random kills and pauses.
system: rocksdb
cluster:
  secondaries: 2
  options:
    write_buffer_size: 1048576    # so that flushes and compactions also happen unasked
steps:
  - put primary settled     # no write to it can time out, so its views can always be compared
  - start register keys=200 rate=2000/s value-size=1KB
  # A family that is seldom written, since some bugs need a quiet moment after a flush.
  - start register name=quiet prefix=quiet: keys=1 write-rate=2/s read-rate=60/s
  - start batch keys=10 rate=200/s
  - start set keys=200 write-rate=50/s read-rate=20/s
  - start catch-up rate=20/s
  - start flush rate=2/s
  - chaos 5s faults=kill,pause every=400ms for=100ms
  - stop
  - catch-up secondary
  - scan secondary
  - get primary settled
  - scan primary
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
  monotonic: true
  atomic: true
known:
  - releases: "< 11.10.0"             # as in stale-after-flush
    finds: [stale-read]
    roles: [secondary]
    sometimes: true
    link: https://github.com/facebook/rocksdb/issues/15051
  - releases: ">= 6.29.5"             # as in get-races-catch-up
    finds: [stale-read, lost-read, backward-read]
    roles: [secondary]
    sometimes: true
