about: With atomic_flush, an ingest beside other flushes sometimes fails, since a memtable is still unflushed when its own flush returns.
system: rocksdb
cluster:
  secondaries: 0
  options: {atomic_flush: true}
steps:
  - put primary a:i
  - put primary k
  - get primary k
  - hold primary open *.log
  - together:
      - flush primary
      - [await-hold primary, put primary j, flush primary]
      - [await-hold primary, sleep 50ms, ingest primary j]
      - [await-hold primary, sleep 100ms, release primary]
checks:
  staleness: 0s
known:
  - releases: ">= 9.9.3, < 11.12.0"
    finds: [wrong-outcome]
    messages: [Inconsistent memtable state]
    sometimes: true
    needs: [options.atomic_flush=true, ingest primary, together]
