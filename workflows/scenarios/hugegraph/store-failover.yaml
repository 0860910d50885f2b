about: With three replicas, vertices survive a handover and the death of their leader, and a new leader comes soon.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{0..9} timeout=2m
  - transfer store-0
  - put server-0 vertex:v{0..4}
  - kill store-leader as=old
  - put server-0 vertex:v{3..7} expect=ok
  - get server-0 vertex:v{0..9} expect=ok
  - restart old
  - await-replicas store
  - transfer old                        # it must now serve what it missed
  - put server-0 vertex:w{0..9}         # a write is what tells a Server of the new leader
  - get server-0 vertex:v{0..9}
checks:
  linearizable: true
  lost-reads: true
  leaderless: 15s
