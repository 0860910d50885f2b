about: A backup of a read-only database never returns if it is asked to flush first.
system: rocksdb
cluster: {secondaries: 0, readers: 1}
steps:
  - put primary k
  - reopen reader-0
  - get reader-0 k
  - backup reader-0 nightly flush=true timeout=3s
checks:
  staleness: catch-up
known:
  - releases: "< 7.7.0"
    finds: [wrong-outcome]
    roles: [reader]
