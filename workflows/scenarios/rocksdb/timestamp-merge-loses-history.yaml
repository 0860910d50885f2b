about: With user timestamps, a compaction folds a value into a later merge, though a read at a timestamp that is kept still needs it.
# MergeHelper::MergeUntil asks only whether the older entry is below full_history_ts_low, and not whether the operand is.
system: rocksdb
cluster:
  secondaries: 0
  options: {comparator: leveldb.BytewiseComparator.u64ts, merge_operator: PutOperator}
steps:
  - put primary k
  - snapshot primary s timestamp=true
  - put primary k merge=true
  - compact primary trim=true
  - get primary k at=s
checks:
  staleness: 0s
known:
  - releases: ">= 7.10.2"
    finds: [stale-read]
    needs: [options.comparator, options.merge_operator=PutOperator, trim=true]
