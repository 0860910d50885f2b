about: Closing a read-only database deletes an SST that the primary wrote after it opened.
system: rocksdb
cluster: {secondaries: 0, readers: 1}
steps:
  - put primary k
  - flush primary
  - get primary k
  - reopen reader-0            # its close takes the new SST for an obsolete file
  - reopen primary
  - get primary k
checks:
  staleness: catch-up
known:
  - releases: ">= 11.1.0, < 11.1.2"
    finds: [wrong-outcome]
    needs: [flush primary, reopen reader]
    link: https://github.com/facebook/rocksdb/pull/14881
