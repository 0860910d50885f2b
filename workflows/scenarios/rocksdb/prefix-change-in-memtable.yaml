about: After SetOptions changes the prefix extractor, a prefix seek still asks the memtable's filter by the old one.
system: rocksdb
cluster:
  secondaries: 0
  options: {prefix_extractor: "fixed:3", memtable_prefix_bloom_size_ratio: 0.1}
steps:
  - put primary k15
  - set-options primary options=prefix_extractor=fixed:2
  - scan primary from=k10 same-prefix=true
checks:
  staleness: 0s
known:
  - releases: "< 9.7.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/13026
