about: A Server dies between the two writes of one DDL, and PD's records by id and by name disagree.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - batch server-0 record:k.id record:k.name
  - scan pd-0 record:
  - scan server-0                       # leaves it nothing to read before it writes
  - stall pd-0 server-0 one-way=true    # PD takes the first write, and its reply is held
  - batch server-0 record:k.id record:k.name timeout=2s
  - kill server-0
  - unstall pd-0
  - scan pd-0 record:
checks:
  atomic: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [torn-batch]
    roles: [pd]
    link: https://github.com/apache/hugegraph/pull/3237
