about: Reads of every sort agree with writes of every sort, under keys that C++ must quote.
system: rocksdb
cluster: {secondaries: 0, readers: 1}
steps:
  - repeat: 9
    steps:
      - put primary k{i}
  - put primary 'k"\%d'
  - snapshot primary before
  - delete-range primary k3 k6
  - ingest primary k4 -k7
  - checkpoint primary copy
  - put primary k1
  - compact primary from=k1 to=k9
  - multi-get primary k1 k3 k4 batched=true
  - scan primary from=k2 to=k8 limit=3
  - scan primary reverse=true
  - scan primary at=before
  - iterate primary seek:k3 next prev prev seek-for-prev:k7
  - reopen reader-0 from=copy
  - scan reader-0
checks: {staleness: catch-up}
