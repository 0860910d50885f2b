about: A refreshed iterator does not see the later writes to a vector memtable.
# Refresh keeps the memtable's iterator, which has a copy of the entries, as in tailing-iterator-misses-vector.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_factory: vector, allow_concurrent_memtable_write: false}
steps:
  - iterator primary i
  - scan primary through=i
  - put primary k
  - refresh primary i
  - scan primary through=i
checks:
  staleness: 0s
known:
  - releases: ">= 9.5.2"
    finds: [stale-read]
    needs: [options.memtable_factory=vector, refresh primary]
