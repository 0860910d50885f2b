about: A compaction that writes a blob file fails, and stops writes, if its last SST turns out empty.
# It takes the last of its output paths for the blob file's, and asks for the size of the SST that it has just deleted.
system: rocksdb
cluster:
  secondaries: 0
  options:
    enable_blob_files: true
    sst_partitioner_factory: "{id=SstPartitionerFixedPrefixFactory;length=3}"
steps:
  - ingest primary i
  - put primary k
  - delete-range primary o087 o089
  - flush primary
  - ingest primary i
  - compact-file primary down=1
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 11.0.0, < 11.12.0"
    finds: [wrong-outcome]
    messages: [while stat a file for size]
    needs: [options.enable_blob_files=true]
    link: https://github.com/facebook/rocksdb/pull/15021
