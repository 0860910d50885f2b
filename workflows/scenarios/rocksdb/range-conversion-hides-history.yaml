about: Once a scan has turned a delete into a range tombstone, a read at a timestamp before that delete misses the key.
system: rocksdb
cluster:
  secondaries: 0
  options: {comparator: leveldb.BytewiseComparator.u64ts, min_tombstones_for_range_conversion: 1}
steps:
  - put primary k
  - put primary l
  - snapshot primary s timestamp=true
  - delete primary k
  - get primary k at=s    # it is still there
  - scan primary
  - get primary k at=s
checks:
  staleness: 0s
known:
  - releases: ">= 11.8.1"
    finds: [stale-read, unrepeatable-read]
    needs: [options.comparator, options.min_tombstones_for_range_conversion, timestamp=true]
