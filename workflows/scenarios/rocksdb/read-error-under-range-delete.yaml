about: As it seeks past a deleted range, an iterator drops the error of a file that it could not read, and omits that file's keys.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - batch primary b z
  - flush primary
  - put primary m
  - flush primary
  - reopen primary                   # so that no block is cached
  - delete-range primary a c
  - fail primary read *.sst
  - scan primary
checks:
  staleness: 0s
known:
  - releases: ">= 7.10.2, < 8.3.3"
    finds: [stale-read]
    needs: [delete-range primary, fail primary read *.sst]
    link: https://github.com/facebook/rocksdb/pull/11786
