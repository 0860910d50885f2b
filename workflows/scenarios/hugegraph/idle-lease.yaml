about: With no DDL, a lease costs one echo and one Alive a second, and reads cost PD nothing.
system: hugegraph
cluster:
  echo: 1s
steps:
  - start scan nodes=server every=100ms
  - sleep 20s
  - stop
checks:
  availability:
    - {nodes: [server], max: 0s, hang: 5s}
  counters:
    - {name: [frames, kv-reads, kv-writes], max: 0}
    - {nodes: [server], name: [echoes, alives], min: 15, max: 25}
    - {nodes: [server], name: fenced-ms, max: 0}
