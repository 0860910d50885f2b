about: When a batched multi-get has one key twice and a read fails for the first, the second is merged without its oldest value.
system: rocksdb
cluster:
  secondaries: 0
  options:
    merge_operator: StringAppendOperator
    num_levels: 3
    level_compaction_dynamic_level_bytes: false
    level0_file_num_compaction_trigger: 1
    compression: kNoCompression
    block_based_table_factory.block_size: 1
steps:
  - ingest primary m
  - ingest primary x                 # the oldest value is in the second file of the last level
  - append primary x
  - snapshot primary s               # the next operand then gets a block of its own
  - append primary x
  - put primary c
  - flush primary
  - sleep 300ms                      # until the file has left level 0
  - fail primary read *.sst nth=2
  - multi-get primary x x batched=true
checks:
  staleness: 0s
known:
  - releases: ">= 8.0.0, < 9.0.0"
    finds: [stale-read]
    link: https://github.com/facebook/rocksdb/pull/12295
