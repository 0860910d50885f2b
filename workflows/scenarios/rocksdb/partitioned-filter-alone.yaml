about: With partitioned filters and the default index in an option string, the first flush crashes.
# BlockBasedTableFactory::PrepareOptions turns partition_filters off unless the index is partitioned
# too. Options from a string skip that call, so the filter's builder uses a null index builder.
# It names the factory, since stalemate makes any other anew, as an application does.
system: rocksdb
cluster:
  secondaries: 0
  options:
    table_factory: id=BlockBasedTable;filter_policy=bloomfilter:10:false;partition_filters=true
steps:
  - put primary k
  - flush primary
known:
  - releases: ">= 6.29.5"
    finds: [crash, wrong-outcome]
    roles: [primary]
    messages: [segmentation fault, ended as unknown]
