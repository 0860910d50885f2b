about: SeekForPrev asks the wrong partition of a prefix filter, and misses a key.
system: rocksdb
cluster:
  secondaries: 0
  options:
    prefix_extractor: "fixed:4"
    block_based_table_factory: >-
      filter_policy=bloomfilter:10:false;partition_filters=true;whole_key_filtering=false;
      index_type=kTwoLevelIndexSearch;block_size=128;metadata_block_size=128;index_shortening=kNoShortening
steps:
  - batch primary {0000..0999}
  - flush primary
  - repeat: 300
    steps:
      - scan primary from={i:4}z reverse=true same-prefix=true
checks:
  staleness: catch-up
known:
  - releases: "< 9.5.0"
    finds: [stale-read]
    needs: [options.prefix_extractor, options.block_based_table_factory.partition_filters=true, same-prefix=true]
    link: https://github.com/facebook/rocksdb/pull/12872
