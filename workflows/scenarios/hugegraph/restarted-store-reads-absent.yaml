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
      - kill store-leader as=old
      - restart old
      - get server-0 vertex:v{00..19} expect=any timeout=5s
      - put server-0 vertex:w{0..9}       # a write is what tells a Server of the new leader
      - await-replicas store
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    sometimes: true           # an election may be over before the Store is back
