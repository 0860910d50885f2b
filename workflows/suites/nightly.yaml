about: Every scenario, on a spread of releases.
releases:
  rocksdb: [8.11.4, 10.4.2, 11.8.1, 11.14.0]
  hugegraph: [1.5.0, reference]
startup:
  hugegraph: 30s
  hugegraph=reference: 3s
entries:
  - run: "*"
    except: [rocksdb/bench-*, etcd/lost-put]
  - {run: etcd/lost-put, release: 3.4.16}
  - run: [rocksdb/shared-wal, rocksdb/two-phase-commit]
    sweep: [power-cut]
  - run: rocksdb/power-cut-lost-table
    sweep: [fail, hold, power-cut]
  - run: rocksdb/bench-*
    repeat: 3                   # so that a baseline shows its noise
