about: An optimistic transaction commits over a plain write that lands between its validation and its own write.
# CommitWithParallelValidate validates and then writes, and nothing keeps a plain write out between
# the two.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - repeat: 1000
    steps:
      - together:
          - put primary k{i}
          - cas primary k{i} optimistic=true
      - get primary k{i}
checks:
  linearizable: true
known:
  - releases: ">= 6.29.5"
    finds: [not-linearizable]
    sometimes: true
