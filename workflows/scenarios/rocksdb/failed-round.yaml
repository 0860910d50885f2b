about: After a catch-up fails having read a flush record, the next must still clear the old value.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
  - put primary k
  - flush primary
  - plant primary 999999.log unreadable=true   # WALs are opened after the MANIFEST is read
  - catch-up secondary-0 expect=fail
  - heal
  - catch-up secondary-0                       # finds nothing new in the MANIFEST
  - get secondary-0 k
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: "< 11.10.0"
    finds: [stale-read]
    roles: [secondary]
    link: https://github.com/facebook/rocksdb/issues/15051
