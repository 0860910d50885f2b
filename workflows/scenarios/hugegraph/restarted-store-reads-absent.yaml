about: The Store that leads is killed, and comes back with its disk. A Server that still takes it for the leader finds vertices absent.
# As in lost-disk, a Store serves reads though it does not lead. It applies its raft log only once there is a leader again.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{00..19}
  - get server-0 vertex:v{00..19}
  - repeat: 2
    steps:
      - transfer store-0
      - put server-0 vertex:w{0..9}       # a write is what tells a Server of the new leader
      - kill store-0
      - restart store-0
      - get server-0 vertex:v{00..19} expect=any timeout=5s
      - await-replicas store
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    needs: [kill store, restart store]
    sometimes: true           # an election may be over before the Store is back
