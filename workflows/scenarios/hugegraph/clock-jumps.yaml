about: The wall clocks of Servers and PDs jump both ways during DDL. No Server may fall behind, or be fenced.
system: hugegraph
cluster:
  servers: 2
  lease: 12s
steps:
  - put server-0 k0
  - await server-1 k0
  - start register keys=2 write=server-0 write-rate=1/s read=server read-rate=20/s timeout=12s
  - skew server-1 +1h
  - skew pd-leader -1h
  - sleep 2s
  - skew server-1 -1h
  - skew server-0 +30s
  - skew pd-follower +1h
  - sleep 13s                           # longer than a lease
  - put server-0 j0 timeout=30s         # DDL must work while the clocks are wrong
  - await server-1 j0
  - heal
  - chaos 3s faults=skew nodes=pd,server every=100ms for=300ms
  - stop
checks:
  staleness: 12s
  availability:
    - {nodes: [server-0], max: 12s}             # DDL may wait for an election, as a busy machine can cause
    - {nodes: [server-1], max: 0s, hang: 12s}
  counters:
    - {nodes: [server], name: fenced-ms, max: 0}
