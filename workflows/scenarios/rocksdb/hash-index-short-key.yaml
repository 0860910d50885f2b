about: With a hash index, a get does not find a flushed key that is shorter than the prefix.
# HashIndexBuilder::OnKeyAdded does not ask the prefix extractor's InDomain.
system: rocksdb
cluster:
  secondaries: 0
  options: {prefix_extractor: "fixed:3", block_based_table_factory.index_type: kHashSearch}
steps:
  - put primary k
  - flush primary
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 7.10.2"
    finds: [stale-read]
