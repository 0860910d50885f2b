about: A database that had nothing to flush keeps the WAL on which the disk was full, and so takes no write once there is room.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - put primary k
  - flush primary
  - get primary k
  - fail primary write *.log error=ENOSPC
  - put primary x
  - heal
  - await-recovery primary
  - put primary y
checks:
  staleness: 0s
known:
  - releases: ">= 7.5.3, < 9.6.1"
    finds: [wrong-outcome]
    messages: [previous error, Seen error]
    needs: [fail primary write *.log]
    link: https://github.com/facebook/rocksdb/issues/12998
