about: A transaction's iterator shows the transaction's own writes past its upper bound.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - begin primary txn=t
  - batch primary a b z txn=t
  - scan primary to=m txn=t
  - commit primary txn=t
  - scan primary to=m
checks:
  staleness: 0s
known:
  - releases: "< 8.7.0"
    finds: [malformed-read]
    needs: [begin primary]
    link: https://github.com/facebook/rocksdb/pull/11680
