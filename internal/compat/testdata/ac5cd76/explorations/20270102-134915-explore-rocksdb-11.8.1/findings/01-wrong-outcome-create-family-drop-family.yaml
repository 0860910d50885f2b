format: 1
about: "catch-up on secondary-0 ended as fail, not ok: Corruption: MANIFEST - dropping non-existing column family  The file /WORKSPACE/sseeae7p3s/primary/MANIFEST-000005 may be corrupted (reproduced 10 of 10 times). It has the shape of rocksdb/short-lived-family."
system: rocksdb
release: 11.8.1
seed: 1
steps:
  - create-family primary late
  - drop-family primary late
  - catch-up secondary-0
