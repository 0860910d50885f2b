about: One of three replicas loses RocksDB's CURRENT file. It starts empty, and when it comes to lead every vertex is absent.
# Without CURRENT, RocksDB starts a new database. SnapshotHandler.onSnapshotLoad skips a snapshot
# that the node saved itself, so the replica stays empty. HugeGraph promises nothing about lost
# files, but the other two replicas are whole.
system: hugegraph
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{00..19} timeout=2m
  - "scan server-0 vertex:"
  - await-replicas store timeout=1m
  - transfer store-1 timeout=1m
  - snapshot store-0                    # raft now replays nothing from before this
  - kill store-0
  - remove store-0 db/*/CURRENT all=true
  - remove store-0 db/*/*.log all=true    # empty, since the snapshot flushed; RocksDB would not open beside one
  - restart store-0
  - await-replicas store-0 timeout=1m
  - transfer store-0 timeout=1m
  - put server-0 vertex:w{0..9} timeout=1m    # a write is what tells a Server of the new leader
  - get server-0 vertex:v{00..19} timeout=1m
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
