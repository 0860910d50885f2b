about: A Server writes back its cached copy of a property key, and erases what another Server appended.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - append server-0 k
  - await server-1 k
  - append server-0 k
  - append server-1 k expect=any    # to turn it down would be correct too
  - get server-0 k fresh=true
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
