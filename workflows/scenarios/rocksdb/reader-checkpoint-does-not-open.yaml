about: With track_and_verify_wals_in_manifest, a checkpoint of a read-only database does not open.
# It lacks the WALs, as in reader-backup-loses-wal, and the MANIFEST names one of them.
system: rocksdb
cluster:
  secondaries: 0
  readers: 1
  options: {track_and_verify_wals_in_manifest: true}
steps:
  - put primary k
  - put primary a:k
  - ingest primary k          # it flushes one family, and syncs the WAL that the other still needs
  - reopen reader-0
  - get reader-0 a:k
  - checkpoint reader-0 c
  - reopen reader-0 from=c
checks:
  staleness: catch-up
known:
  - releases: ">= 9.5.2"
    finds: [wrong-outcome]
    roles: [reader]
    messages: [Missing WAL]
    needs: [options.track_and_verify_wals_in_manifest=true, checkpoint reader]
