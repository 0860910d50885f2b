about: The wall clocks of Servers and PDs jump both ways during DDL. No Server may fall behind, or stop serving.
system: hugegraph
cluster:
  servers: 2
  lease: 12s
steps:
  - put server-0 k0
  - await server-1 k0
  - start register keys=2 write=server-0 write-rate=4/s read=server read-rate=40/s timeout=5s
  - skew server-1 +1h
  - skew pd-leader -1h
  - sleep 2s
  - skew server-1 -1h
  - skew server-0 +30s
  - skew pd-follower +1h
  - sleep 13s                           # longer than a lease
  - heal
  - chaos 3s faults=skew nodes=pd,server every=100ms for=300ms
  - stop
checks:
  staleness: 12s
  availability:
    - {nodes: [server], max: 0s, hang: 5s}
  counters:
    - {nodes: [server], name: fenced-ms, max: 0}
