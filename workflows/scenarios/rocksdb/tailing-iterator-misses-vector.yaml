about: A tailing iterator does not see the later writes to a vector memtable.
# VectorRep gives each iterator a copy of its entries, and ForwardIterator keeps that one until the next flush.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_factory: vector, allow_concurrent_memtable_write: false}
steps:
  - iterator primary t tailing=true
  - put primary k
  - scan primary through=t from=k
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    needs: [options.memtable_factory=vector, tailing=true]
