about: A secondary loses a transaction that was prepared before a flush and committed after it, with no fault at all.
system: rocksdb
# A commit record names no column family, so the secondary counts the memtable
# that it fills as the prepare's WAL's. The next write seals that memtable, and
# it is dropped as if the flush had covered it.
steps:
  - put primary j
  - prepare primary k i
  - flush primary
  - commit primary
  - catch-up secondary-0
  - get secondary-0 k
  - put primary j
  - catch-up secondary-0
  - get secondary-0 k
  - get secondary-0 i
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: ">= 8.11.4, < 11.12.0"
    finds: [lost-read, stale-read]
    roles: [secondary]
