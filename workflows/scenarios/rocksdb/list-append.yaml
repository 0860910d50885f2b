about: Transactions that get for update are strictly serializable, with one phase or two, through a flush, a kill and a power cut.
system: rocksdb
cluster: {secondaries: 0}
steps:
  - txn primary +x +y for-update=true sync=true
  - start list-append for-update=true sync=true rate=1000/s workers=4
  - start list-append for-update=true sync=true rate=1000/s workers=4 two-phase=true name=two-phase
  - sleep 150ms
  - flush primary
  - kill primary
  - restart primary
  - sleep 150ms
  - power-cut primary keep=random
  - restart primary
  - sleep 150ms
  - txn primary x +y for-update=true sync=true
checks:
  isolation: strict-serializable
