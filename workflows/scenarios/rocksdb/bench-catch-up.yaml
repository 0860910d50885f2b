about: Time from a write until a secondary serves it, with a catch-up every 10, 50 and 200 ms.
system: rocksdb
cluster:
  secondaries: 3
steps:
  - start catch-up name=fast nodes=secondary-0 every=10ms
  - start catch-up name=medium nodes=secondary-1 every=50ms
  - start catch-up name=slow nodes=secondary-2 every=200ms
  - sleep 200ms
  # The latency of "visible" is the answer. At this rate the writes fall evenly
  # over each interval, so it should be about half of one at p50, and one at p99.
  - start visibility rate=127/s
  - sleep 4s
  - stop visibility
  - stop
checks:
  staleness: catch-up
  lost-reads: true
