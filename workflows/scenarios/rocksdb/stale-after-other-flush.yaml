about: A secondary's memtable hides a newer, flushed value, if only another family was written to the next WAL.
# The fix for stale-after-flush leaves this. The family's next write comes two WALs later, and seals the
# old memtable under that WAL's number, which is above the one that its own flush recorded.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0
  - put primary k
  - flush primary
  - put primary a:y
  - flush primary
  - put primary j
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [secondary]
