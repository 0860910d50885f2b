about: "A control: under random kills and pauses, secondaries that reopen and never catch up are never stale."
system: rocksdb
cluster:
  secondaries: 2
  options:
    write_buffer_size: 262144
steps:
  - put primary settled     # no write to it can time out, so its views can always be compared
  - start register keys=20 rate=600/s value-size=1KB
  - start batch keys=6 rate=100/s
  - start set keys=100 write-rate=50/s read-rate=20/s
  - start reopen nodes=secondary rate=5/s
  - start flush rate=2/s
  - chaos 2s faults=kill,pause every=200ms for=80ms
  - stop
  - reopen secondary
  - get secondary k0
  - get secondary settled
  - scan secondary
  - get primary settled
  - scan primary
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
  monotonic: true
  atomic: true
