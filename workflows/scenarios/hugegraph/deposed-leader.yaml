about: A Server can reach the old PD leader but not the new one. The old one must stop renewing its lease.
system: hugegraph
cluster:
  servers: 2
steps:
  - transfer pd-0
  - put server-0 k timeout=1m
  - await server-1 k
  - stall server-1 pd-1
  - transfer pd-1
  - put server-0 k timeout=1m
  - get server-1 uncached timeout=1s    # traffic, for a release that sends none unasked
  - sleep 13s
  - get server-1 k
  - heal
  - await server-1 absent within=1m     # until it serves again
  - get server-1 k
checks:
  staleness: 12s
known:
  - releases: "1.5.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.7.0"         # a Server stays with the old leader, which cannot forward
    finds: [wrong-outcome]
    roles: [server]
    messages: ["was not visible within"]
    link: https://github.com/apache/hugegraph/issues/3172
