about: When a full disk fails one flush in the MANIFEST after a second has written its SST, the database does not recover.
# The recovery flushes only the first memtable again. Up to 11.8.1 it then names an SST that is gone, and later it waits for ever for the second.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_write_buffer_number: 6, max_background_flushes: 2}
steps:
  - batch primary x a:x
  - get primary x
  - hold primary sync MANIFEST-* error=ENOSPC
  - together:
      - checkpoint primary c flush=true
      - [await-hold primary, put primary y, flush primary default]
      - [await-hold primary, sleep 400ms, release primary]
  - await-recovery primary
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4, < 11.12.0"
    finds: [wrong-outcome]
    messages: [No such file]
    needs: [options.max_background_flushes, await-recovery primary, together]
  - releases: ">= 11.12.0"
    finds: [wrong-outcome]
    messages: [MANIFEST]
    needs: [options.max_background_flushes, await-recovery primary, together]
