about: Once a compaction has cut a range delete at the end of a file, 8.11.4 cannot read the MANIFEST.
system: rocksdb
cluster:
  secondaries: 0
  options:
    sst_partitioner_factory: "{id=SstPartitionerFixedPrefixFactory;length=2}"    # a file for each key
    num_levels: 4
    level_compaction_dynamic_level_bytes: false
    disable_auto_compactions: true
    block_based_table_factory.format_version: 5
steps:
  - repeat: 2                        # the second file goes to the level above the first
    steps: ["ingest primary k{1..4}"]
  - put primary k2
  - snapshot primary s
  - put primary k3
  - snapshot primary t
  - delete-range primary k1 k4
  - compact primary
  - scan primary
  - shutdown primary
  - restart primary release=8.11.4
  - scan primary
checks:
  staleness: 0s
known:
  - releases: ">= 9.1.0"
    finds: [wrong-outcome]
    messages: [new-file4]
    link: https://github.com/facebook/rocksdb/pull/14122
