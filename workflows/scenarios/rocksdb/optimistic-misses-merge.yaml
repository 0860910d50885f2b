about: An optimistic transaction commits, though another client has merged into a key that it read for update.
system: rocksdb
cluster:
  secondaries: 0
  options: {merge_operator: PutOperator}
steps:
  - put primary k
  - begin primary txn=t optimistic=true
  - get primary k txn=t for-update=true
  - put primary k txn=t
  - put primary k merge=true
  - commit primary txn=t       # it must fail
  - get primary k
checks:
  linearizable: true
known:
  - releases: "< 7.7.0"
    finds: [not-linearizable]
    needs: [options.merge_operator=PutOperator, merge=true, begin primary, commit primary]
    link: https://github.com/facebook/rocksdb/pull/10724
