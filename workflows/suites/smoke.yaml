about: A few seconds that show the toolkit works on this machine.
entries:
  - rocksdb/stale-after-flush
