about: An iterator that cannot read the start of a level's next SST goes on without that file, and reports no error.
system: rocksdb
cluster:
  secondaries: 0
  options: {target_file_size_base: 1024, block_based_table_factory.block_size: 512, compression: kNoCompression}
steps:
  - batch primary k{00..59} value-size=100
  - compact primary force=true
  - put primary z
  - reopen primary
  - fail primary read *.sst nth=5    # the first block of the second file
  - scan primary
  - reopen primary
  - scan primary
checks:
  staleness: 0s
known:
  - releases: ">= 7.10.2, < 8.3.3"
    finds: [stale-read]
    needs: [fail primary read *.sst]
    link: https://github.com/facebook/rocksdb/pull/11782
