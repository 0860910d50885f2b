about: A transaction crashes as it checks for a conflict on a key whose merge is in an SST.
# The check reads the SST with no place for the value, and the merge then writes its result there.
system: rocksdb
cluster:
  secondaries: 0
  options: {merge_operator: PutOperator, max_write_buffer_size_to_maintain: 1}
steps:
  - begin primary txn=t snapshot=true
  - put primary k
  - snapshot primary s          # so that the flush does not merge the two
  - put primary k merge=true
  - get primary k
  - flush primary
  - put primary j
  - flush primary               # the first memtable is no longer kept
  - put primary k txn=t
checks:
  staleness: 0s
known:
  - releases: ">= 7.10.2"
    finds: [crash, wrong-outcome]
    messages: [exit status 2, ended as unknown]
    needs: [options.merge_operator=PutOperator, merge=true, begin primary]
