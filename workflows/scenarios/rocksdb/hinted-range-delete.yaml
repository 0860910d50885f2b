about: With insert hints, a range delete goes into the wrong table of the memtable, and gets are wrong.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_insert_with_hint_prefix_extractor: "fixed:1", allow_concurrent_memtable_write: false}
steps:
  - repeat: 20
    steps:
      - put primary k{i*37%90:2}
      - put primary k{i*11%90:2}
      - delete-range primary k{i*53%90:2} k{i*53%90+5:2}
  - get primary k{00..89}
checks:
  staleness: catch-up
known:
  - releases: "< 9.2.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/12558
