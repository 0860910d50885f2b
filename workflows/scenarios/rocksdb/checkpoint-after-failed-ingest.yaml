about: After an ingestion has failed to read its file, a checkpoint looks for a MANIFEST that was never written.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_manifest_file_size: 1}
steps:
  - put primary x
  - flush primary
  - fail primary read 0*.sst
  - ingest primary y
  - heal
  - await-recovery primary
  - checkpoint primary c
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5, < 9.6.1"
    finds: [wrong-outcome]
    messages: [MANIFEST]
    needs: [options.max_manifest_file_size, ingest primary]
    link: https://github.com/facebook/rocksdb/pull/12882
