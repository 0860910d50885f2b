about: A minute with no load. Servers still answer after it, and the counters show what idling costs.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k
  - await server-1 k
  - sleep 1m
  - get server k
checks:
  staleness: 12s
  availability:
    - {nodes: [server], max: 0s, hang: 5s}
