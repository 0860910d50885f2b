about: With a hash index, SeekForPrev to just past the last key of a prefix misses that key.
# SeekForPrev takes a failed seek in the hash index for the end of the table.
system: rocksdb
cluster:
  secondaries: 0
  options: {prefix_extractor: "fixed:4", block_based_table_factory: {index_type: kHashSearch, block_size: 32}}
steps:
  - batch primary k{150..159} k189
  - flush primary
  - scan primary from=k155x reverse=true same-prefix=true
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    needs: [options.prefix_extractor, options.block_based_table_factory.index_type=kHashSearch, same-prefix=true]
