about: Two Servers each add an index to one label, and the label lists only the second.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - append server-0 indexes:person
  - await server-1 indexes:person
  - append server-0 indexes:person
  - append server-1 indexes:person expect=any
  - get server-0 indexes:person fresh=true
checks:
  lost-updates: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-update]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.5.0 || 1.7.0"    # the audit finds the other Server without the lost member too
    finds: [stale-read]
    roles: [server]
    sometimes: true
    link: https://github.com/apache/hugegraph/pull/3237
