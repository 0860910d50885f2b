about: A bug and a control, on one cluster with three Stores.
entries:
  - run: [hugegraph/short-scan, hugegraph/store-failover]
    reuse: true
