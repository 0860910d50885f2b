about: Enough operations, and no fault, so that a baseline has percentiles to compare.
system: rocksdb
steps:
  - start register keys=10 write-rate=500/s read-rate=500/s read=primary
  - sleep 1s
  - stop
checks: {linearizable: true}
