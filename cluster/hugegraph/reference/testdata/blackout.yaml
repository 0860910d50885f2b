about: Every PD is killed at once, and comes back from its snapshot and log.
system: hugegraph
cluster:
  servers: 2
steps:
  - put server-0 early
  - repeat: 16
    steps:
      - together: [put pd-0 kv:a, put pd-0 kv:b, put pd-0 kv:c, put pd-0 kv:d, put pd-0 kv:e, put pd-0 kv:f, put pd-0 kv:g, put pd-0 kv:h, put pd-0 kv:i]
  - sleep 13s       # a member looks every 5 to 10 s for enough entries to snapshot
  - put server-0 late
  - kill pd
  - heal
  - await server absent
  - scan server fresh=true
  - scan pd-0 kv: fresh=true
checks:
  staleness: 12s
