about: A Server can reach the old PD leader but not the new one. The old one must stop renewing its lease.
system: hugegraph
cluster:
  servers: 2
steps:
  - put server-0 early                  # something to judge, for a release that takes no write after a change of leader
  - await server-1 early
  - transfer pd-0
  - put server-0 k timeout=1m
  - await server-1 k
  - stall server-1 pd-1
  - transfer pd-1
  - put server-0 k timeout=1m
  - get server-1 uncached timeout=1s    # traffic, for a release that sends none unasked
  - sleep 13s
  - get server-1 k
  - get server-1 early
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
  - releases: "1.7.0"    # a PD follower cannot forward, so a client that stays with one gets no answer
    finds: [wrong-outcome, hung-operation]
    roles: [server]
    messages: [timed out]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3172
