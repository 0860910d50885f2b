about: After a scan has turned a family's one last tombstone into a range, the next flush reports corruption.
# The memtable counts that range, but gives the flush nothing for it. With two tombstones there, the flush succeeds.
system: rocksdb
cluster:
  secondaries: 0
  options: {min_tombstones_for_range_conversion: 1}
steps:
  - put primary j
  - delete primary a:k
  - flush primary
  - scan primary
  - flush primary
checks:
  staleness: 0s
known:
  - releases: ">= 11.8.1"
    finds: [wrong-outcome]
    messages: [entries in memtables]
    needs: [options.min_tombstones_for_range_conversion]
