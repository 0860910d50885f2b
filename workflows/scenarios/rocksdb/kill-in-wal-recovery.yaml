about: When buffered WAL records could not be written, recovery flushes one family at a time, so a kill during it keeps half of a batch.
system: rocksdb
cluster:
  secondaries: 0
  options: {manual_wal_flush: true}
steps:
  - batch primary a:x b:x
  - flush primary
  - batch primary a:x b:x
  - slow primary sync *.sst 1s
  - fail primary write *.log error=ENOSPC
  - flush-wal primary
  - sleep 1600ms                     # one family is flushed by now, and the other is not
  - kill primary
  - restart primary
  - scan primary
  - put primary y
  - flush primary                    # a release that does not try to recover meets the slow call here
checks:
  atomic: true
known:
  - releases: ">= 6.29.5, < 9.7.3"
    finds: [torn-batch]
    needs: [options.manual_wal_flush=true, fail primary write *.log]
    link: https://github.com/facebook/rocksdb/pull/12995
