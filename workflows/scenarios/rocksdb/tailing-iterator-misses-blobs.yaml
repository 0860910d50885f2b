about: A tailing iterator looks for blobs among the files that there were when it was made, and so fails or crashes after a flush.
system: rocksdb
cluster:
  secondaries: 0
  options: {enable_blob_files: true}
steps:
  - iterator primary old             # it keeps the first list of files alive, which would otherwise be used after it is freed
  - iterator primary t tailing=true
  - put primary k
  - flush primary
  - scan primary through=t from=k
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [wrong-outcome]
    messages: [Invalid blob file number]
    needs: [options.enable_blob_files=true, iterator primary, tailing=true]
