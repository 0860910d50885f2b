about: The first PD leader freezes. Another is elected, but DDL does not come back.
system: hugegraph
cluster:
  servers: 2
steps:
  - put server-0 k0
  - await server-1 k0
  - start register keys=1 write=server-0 write-rate=2/s read=server-1 read-rate=10/s timeout=5s
  - sleep 2s
  - pause pd-leader as=first
  - await-leader first timeout=1m    # its latency is the time without a leader
  - sleep 20s
  - resume first
  - sleep 3s
  - stop
checks:
  availability:
    - {nodes: [server-0], max: 12s}            # DDL may wait for an election
    - {nodes: [server-1], max: 0s, hang: 5s}   # reads may not
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [unavailable]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.5.0 || 1.7.0"    # as in stale-schema: the audit finds server-1 still serving the first value
    finds: [stale-read]
    roles: [server]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3235
