format: 1
name: ranges
about: The lines and fields that a history has from format 2 on.
system: rocksdb
release: 11.8.1
seed: 1
cluster:
  options:
    merge_operator: StringAppendOperator
steps:
  - load primary keys=6
  - append primary list
  - snapshot primary before
  - append primary list
  - delete-range primary k1 k3
  - get primary k1 at=before
  - get primary list
  - scan primary from=k0 to=k5 limit=2
  - catch-up secondary-0
  - scan secondary-0
checks:
  staleness: catch-up
