about: An atomic flush waits for an earlier one that has failed, and so the database never recovers.
system: rocksdb
cluster:
  secondaries: 0
  options: {atomic_flush: true, max_write_buffer_number: 8, max_background_flushes: 4}
steps:
  - put primary x
  - hold primary sync *.sst error=ENOSPC
  - together:
      - flush primary
      - [await-hold primary, put primary y, flush primary]
      - [await-hold primary, sleep 500ms, release primary]
  - await-recovery primary
  - put primary z
  - flush primary
  - reopen primary
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5, < 8.6.7"
    finds: [wrong-outcome]
    needs: [options.atomic_flush=true, options.max_background_flushes, together]
    link: https://github.com/facebook/rocksdb/pull/11872
