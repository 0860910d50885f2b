about: One of three Stores comes back with an empty disk. A Server that still takes it for the leader finds every vertex absent.
# BusinessHandlerImpl.doGet does not check that the Store leads the partition, or even has it.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{00..19} timeout=2m
  - get server-0 vertex:v{00..19}
  - await-replicas store
  - transfer store-0
  - put server-0 vertex:w{0..9}
  - kill store-0
  - wipe store-0
  - restart store-0
  - get server-0 vertex:v{00..19}
  - put server-0 vertex:w{0..9} expect=ok    # a write is what tells a Server of the new leader
  - get server-0 vertex:v{00..19}
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    sometimes: true           # the Server may learn of the new leader first
