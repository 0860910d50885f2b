about: "A control: writes stay linearizable while the wall clock jumps, and compactions that go by a file's age set in."
system: rocksdb
cluster:
  secondaries: 0
  options:
    periodic_compaction_seconds: 600
steps:
  - start register keys=10 rate=600/s
  - start flush rate=20/s
  - chaos 600ms faults=skew every=30ms for=60ms
  - skew primary -1h
  - restart primary             # on files from its future
  - sleep 200ms
  - stop
checks:
  linearizable: true
  lost-reads: true
