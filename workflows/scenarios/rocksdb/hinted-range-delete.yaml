about: With insert hints, a range delete goes into the wrong table of the memtable, and gets are wrong.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_insert_with_hint_prefix_extractor: "fixed:1", allow_concurrent_memtable_write: false, disable_auto_compactions: true}
steps:
  - repeat: 20                 # it depends on the random heights in the skip list
    steps:
      - put primary k{i}b
      - delete-range primary k{i}a k{i}c
      - get primary k{i}b
      - flush primary
checks:
  staleness: catch-up
known:
  - releases: "< 9.2.0"
    finds: [stale-read]
    needs: [options.memtable_insert_with_hint_prefix_extractor, delete-range primary]
    link: https://github.com/facebook/rocksdb/pull/12558
