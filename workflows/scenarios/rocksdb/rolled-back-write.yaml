about: A secondary serves a write that was rolled back, once a later transaction has the same name.
system: rocksdb
steps:
  - put primary other
  - prepare primary k
  - catch-up secondary-0
  - get secondary-0 other
  - rollback primary
  - put primary k
  - flush primary           # removes the WAL that has the rollback, before the secondary has read it
  - prepare primary j
  - commit primary
  - catch-up secondary-0
  - get secondary-0 k
checks: {staleness: catch-up}
known:
  - releases: ">= 8.11.4, < 11.12.0"
    finds: [phantom-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/pull/15121
