about: A flush that fails after a later one has overtaken it leaves the database naming a file that it has deleted.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_write_buffer_number: 8, max_background_flushes: 4}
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
    needs: [options.max_background_flushes, together]
    link: https://github.com/facebook/rocksdb/pull/11865
