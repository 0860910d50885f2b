about: Iterators that are made together over several families sometimes see different moments, if a flush ends meanwhile.
system: rocksdb
cluster:
  secondaries: 0
  options: {write_buffer_size: 65536, max_write_buffer_number: 8}
steps:
  - "start batch prefix=a:,b:,c:,d:,e:,f:,g:,h: keys=8 width=8 value-size=8KB write-rate=max read-rate=max workers=2 operations=40000"
  - sleep 15s
checks:
  atomic: true
  staleness: 0s
known:
  - releases: ">= 6.29.5, < 9.2.1"
    finds: [stale-read, torn-batch]
    roles: [primary]
    sometimes: true
    needs: [together]
    link: https://github.com/facebook/rocksdb/pull/12573
