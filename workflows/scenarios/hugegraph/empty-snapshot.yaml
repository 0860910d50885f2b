about: A Store is asked for a raft snapshot while it compacts. It saves an empty one, and cannot start from that. It needs 1.7.0.
# During a compaction, SnapshotHandler.onSnapshotSave saves nothing and reports success.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 1
steps:
  - batch server-0 vertex:v{00..19}
  - get server-0 vertex:v{00..19}
  - hold store-0 open db/00000/*.sst
  - together:
      - compact store-0 partition=0 expect=any
      - - await-hold store-0
        - snapshot store-0 partition=0 timeout=5s expect=any    # to turn it down would be correct
        - kill store-0
  - heal
  - await-replicas store-0 timeout=30s
  - get server-0 vertex:v{00..19} timeout=5s
checks:
  lost-reads: true
known:
  - releases: "1.7.0"
    finds: [wrong-outcome]
    roles: [store]
    messages: ["no Store leads partition 0"]
    link: https://github.com/apache/hugegraph/issues/3162
  - releases: "1.7.0"
    finds: [lost-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3162
  - releases: "1.7.0"    # the audit's write, if it goes to the partition that has no leader
    finds: [wrong-outcome]
    roles: [server]
    messages: [HgStoreClientException, timed out]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3162
