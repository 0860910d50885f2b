about: With pipelined writes, a secondary never gets a committed transaction, if a flush came between its prepare and its commit.
# The flush deletes the WAL that has the prepare, for the reason in pipelined-commit-lost.
system: rocksdb
cluster:
  options: {enable_pipelined_write: true}
steps:
  - prepare primary k
  - put primary j
  - flush primary
  - commit primary
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 8.11.4"
    finds: [stale-read]
    needs: [options.enable_pipelined_write=true, prepare primary]
    roles: [secondary]
