about: Every scenario, on a spread of releases.
releases:
  rocksdb: [8.11.4, 10.4.2, 11.8.1, 11.14.0]
  hugegraph: [1.5.0, reference]
startup:
  hugegraph: 15s
  hugegraph=reference: 3s
entries:
  - run: "*"
    except: [hugegraph/*, rocksdb/bench-*, rocksdb/ycsb-*, rocksdb/highest-rate, etcd/lost-put]
    jobs: 3
  - {run: etcd/lost-put, release: 3.4.16}
  - run: hugegraph/*
    except: &timed [hugegraph/bench-*, hugegraph/ycsb-*, hugegraph/*-latency, hugegraph/ddl-burst, hugegraph/burst-frames]
    reuse: true
    jobs: 5
  - run: [rocksdb/shared-wal, rocksdb/two-phase-commit]
    sweep: [power-cut]
  - run: rocksdb/power-cut-lost-table
    sweep: [fail, hold, power-cut]

  # These run alone, for the sake of their timings.
  - run: *timed
  - run: [rocksdb/ycsb-*, rocksdb/highest-rate]
  - run: rocksdb/bench-*
    repeat: 3                   # so that a baseline shows its noise
