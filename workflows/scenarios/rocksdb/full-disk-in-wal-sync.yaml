about: When the disk is full as one flush syncs a WAL, a second flush meets the failed writer, and makes the error fatal.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_write_buffer_number: 6, max_background_flushes: 4}
steps:
  - batch primary x a:x              # with two families, a flush first syncs the WAL
  - get primary x
  - hold primary sync *.log error=ENOSPC
  - together:
      - flush primary default
      - [await-hold primary, flush primary a]
      - [await-hold primary, sleep 400ms, release primary]
  - await-recovery primary
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [Writer has previous error]
    sometimes: true
    needs: [await-recovery primary, together]
