about: An atomic flush chooses its families and then waits for a stall to end, so it stores one half of a batch that came during the wait.
system: rocksdb
cluster:
  secondaries: 0
  options: {atomic_flush: true, level0_file_num_compaction_trigger: -1, level0_slowdown_writes_trigger: 2, level0_stop_writes_trigger: 2}
steps:
  - put primary b:x
  - checkpoint primary one flush=true
  - put primary b:y wal=false
  - together:
      - checkpoint primary two flush=true    # a second file would stall writes, so it waits
      - - sleep 400ms
        - batch primary a:z b:z wal=false
        - set-options primary options="level0_slowdown_writes_trigger=20;level0_stop_writes_trigger=36"
  - kill primary
  - restart primary
  - scan primary
checks:
  atomic: true
known:
  - releases: ">= 6.29.5, < 8.1.1"
    finds: [torn-batch]
    needs: [options.atomic_flush=true, together, wal=false]
    link: https://github.com/facebook/rocksdb/pull/11148
