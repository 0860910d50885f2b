about: A batched MultiGet crashes on blocks that have a hash index.
system: rocksdb
cluster:
  secondaries: 0
  options:
    block_based_table_factory: {data_block_index_type: kDataBlockBinaryAndHash, block_size: 64}
steps:
  - batch primary k{00..40}0
  - flush primary
  - multi-get primary k{100..131} batched=true
  - multi-get primary k{200..231} batched=true
checks:
  staleness: 0s
known:
  - releases: ">= 7.3.0, < 7.4.0"
    finds: [crash]
    link: https://github.com/facebook/rocksdb/pull/10220
