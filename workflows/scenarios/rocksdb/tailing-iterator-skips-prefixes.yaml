about: With a prefix extractor, a tailing iterator that seeks back to where it began skips flushed keys, though it reads in total order.
# ForwardIterator notes how far it has gone only within the prefix of its last seek, and so takes its files' iterators to be still there.
system: rocksdb
cluster:
  secondaries: 0
  options: {prefix_extractor: "fixed:2"}
steps:
  - iterator primary t tailing=true
  - batch primary k5 k6 k7
  - flush primary
  - scan primary through=t from=k1 limit=3
  - scan primary through=t from=k1
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    needs: [options.prefix_extractor, tailing=true]
