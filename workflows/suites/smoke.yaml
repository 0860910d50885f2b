about: A few seconds of bugs, controls and faults, which show that the toolkit works on this machine.
entries:
  - rocksdb/stale-after-flush
  - rocksdb/reopen-secondary
  - rocksdb/missing-sst
  - rocksdb/missing-sst-after-wal-switch
  - rocksdb/primary-crash
  - rocksdb/shared-wal
