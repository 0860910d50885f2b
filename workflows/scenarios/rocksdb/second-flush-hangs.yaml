about: Where memtables are merged before a flush, a flush that is asked for during another one waits for ever.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_write_buffer_number: 6, min_write_buffer_number_to_merge: 3}
steps:
  - batch primary x a:x              # with two families, a flush first syncs the WAL
  - hold primary sync *.log
  - together:
      - flush primary a
      - [await-hold primary, put primary a:y, flush primary a timeout=3s]
      - [await-hold primary, sleep 400ms, release primary]
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5, < 11.12.0"
    finds: [wrong-outcome]
    messages: [timed out]
    needs: [options.min_write_buffer_number_to_merge, together]
    link: https://github.com/facebook/rocksdb/issues/12094
