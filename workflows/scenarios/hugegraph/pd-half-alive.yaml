about: PD cannot lock its database as it starts. It neither tries again nor exits, and never serves.
# HgKVStoreImpl.init only logs that it cannot open its database.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put pd-0 kv:k
  - get pd-0 kv:k
  - kill pd-0
  - fail pd-0 open rocksdb/LOCK
  - restart pd-0 timeout=20s
  - http pd-0 GET /actuator/health expect=any    # for the record
  - get pd-0 kv:k expect=ok
checks:
  linearizable: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [wrong-outcome]
    roles: [pd]
    link: https://github.com/apache/hugegraph/issues/3226
