about: A Server that has not heard that a graph was dropped writes to it. The write must fail, and leave nothing for the next graph of that name.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - create-graph server-1 g timeout=1m expect=any    # for releases whose Servers do not share graphs
  - create server-1 g/old
  - create server-1 g/old expect=fail                # leaves it nothing to read before it next writes
  - await server-0 g/old
  - stall pd-0 server-1 one-way=true
  - drop-graph server-0 g timeout=1m expect=ok
  - together:
      - create server-1 g/late timeout=1m expect=fail
      - - sleep 2s
        - heal
  - create-graph server-0 g timeout=1m
  - get server-0 g/late fresh=true
  - get server-0 g/old fresh=true
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"    # the write is taken, and the old graph's schema stays in PD
    finds: [wrong-outcome, stale-read]
    roles: [server]
    messages: ["ended as ok, not fail"]
    link: https://github.com/apache/hugegraph/pull/3237
