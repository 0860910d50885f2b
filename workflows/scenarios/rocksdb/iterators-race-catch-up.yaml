about: On a secondary, iterators that are made together over several families sometimes see different moments, if it catches up meanwhile.
# Each family's iterator reads the last sequence number for itself.
system: rocksdb
steps:
  - "start batch prefix=a:,b:,c:,d:,e:,f:,g:,h: keys=8 width=8 write-rate=max read=secondary-0 read-rate=max workers=4 operations=40000"
  - start catch-up every=1ms
  - sleep 8s
checks:
  atomic: true
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [torn-batch]
    roles: [secondary]
    sometimes: true
    needs: [together]
