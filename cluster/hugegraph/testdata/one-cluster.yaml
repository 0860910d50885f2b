about: A stale read, a lost update, each link fault and a leader's death, on one cluster.
system: hugegraph
timeout: 1m
cluster:
  servers: 2
  pd:
    config:
      raft: {rpc-timeout: 5000}
steps:
  # A stale read.
  - put server-0 stale
  - await server-1 stale
  - put server-0 stale
  - sleep 1500ms
  - get server-1 stale

  # A lost update.
  - append server-0 list
  - await server-1 list
  - append server-0 list
  - append server-1 list
  - get server-0 list fresh=true

  # A stall holds a read that needs PD, and lets it go on.
  - stall server-1 pd
  - together:
      - get server-1 held expect=ok
      - [sleep 2s, heal]
  - delay server-1 store 100ms
  - put server-1 vertex:v expect=ok
  - heal
  - get server-0 vertex:v fresh=true

  # What PD acknowledged outlives its leader.
  - partition pd-follower
  - put pd-leader kv:k expect=ok
  - sleep 1s
  - heal
  - kill pd-leader as=old
  - await-leader old expect=ok
  - await pd-leader kv:k
  - cut server-1 store
checks:
  staleness: 1s
  lost-updates: true
