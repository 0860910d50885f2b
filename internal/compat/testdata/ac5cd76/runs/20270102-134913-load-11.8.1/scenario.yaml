format: 1
name: load.yaml
about: Load, a fault and an options file, so that a run's folder has something of every sort.
system: rocksdb
release: 11.8.1
seed: 1
cluster:
  options-file: files/0-scratch.ini
steps:
  - start register keys=2 write-rate=200/s read-rate=400/s read=primary
  - sleep 300ms
  - pause secondary-0
  - sleep 50ms
  - resume secondary-0
  - stop
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
checks:
  staleness: catch-up
  lost-reads: true
