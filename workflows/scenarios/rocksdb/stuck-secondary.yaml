about: A secondary that once missed an SST never shows another flush, though that file was compacted away long ago.
system: rocksdb
steps:
  - put primary a wal=false
  - flush primary
  - hide primary *.sst
  - catch-up secondary-0
  - unhide primary
  - compact primary            # the file that the secondary missed is now obsolete
  - reopen primary
  - put primary k wal=false
  - flush primary
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: "< 9.6.0"
    finds: [stale-read]
    roles: [secondary]
