about: With track_and_verify_wals, a backup of a read-only database cannot be opened.
# It has no WAL, for the reason in reader-backup-loses-wal.
system: rocksdb
cluster:
  secondaries: 0
  readers: 1
  options: {track_and_verify_wals: true}
steps:
  - put primary k
  - reopen reader-0
  - get reader-0 k
  - backup reader-0 nightly
  - reopen reader-0 from=nightly
checks:
  staleness: catch-up
known:
  - releases: ">= 9.11.0"
    finds: [wrong-outcome]
    roles: [reader]
    messages: [with no WAL files]
