about: A table with a hash index, opened under another prefix extractor, loses its keys when the first is set again.
system: rocksdb
cluster:
  secondaries: 0
  options: {prefix_extractor: "fixed:1", block_based_table_factory.index_type: kHashSearch}
steps:
  - batch primary k1 k2
  - flush primary
  - reopen primary options="prefix_extractor=fixed:2"
  - get primary k1
  - set-options primary options="prefix_extractor=fixed:1"
  - get primary k1
checks:
  staleness: catch-up
known:
  - releases: "< 7.4.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/10128
