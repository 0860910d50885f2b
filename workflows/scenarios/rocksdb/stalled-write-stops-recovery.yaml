about: With atomic_flush, a write that is stalled as the disk fills never returns, and the database does not recover.
# The write waits at the head of the queue for a flush. The recovery's flush waits for its turn in that queue.
system: rocksdb
timeout: 2s
cluster:
  secondaries: 0
  options: {atomic_flush: true, db_write_buffer_size: 4096}
steps:
  - put primary k
  - get primary k
  - hold primary sync *.sst error=ENOSPC
  - together:
      - checkpoint primary c flush=true
      - [await-hold primary, batch primary x a:x, batch primary y a:y, put primary x]
      - [await-hold primary, sleep 400ms, release primary]
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [timed out]
    needs: [options.atomic_flush=true, options.db_write_buffer_size, together]
