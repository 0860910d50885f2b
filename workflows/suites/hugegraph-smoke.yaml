about: A few minutes of HugeGraph's schema, graph data and Stores, to gate a pull request with --against.
startup:
  hugegraph: 15s
entries:
  - run:
      - hugegraph/stale-schema
      - hugegraph/stale-list
      - hugegraph/lost-append
      - hugegraph/lost-index-id
      - hugegraph/duplicate-create
      - hugegraph/stale-index
      - hugegraph/unique-index
      - hugegraph/edge-paging
      - hugegraph/write-comes-back      # last, since no cluster is reused after a fault
    reuse: true
  - run: [hugegraph/short-scan, hugegraph/store-failover]
    reuse: true
  - hugegraph/graph-data
