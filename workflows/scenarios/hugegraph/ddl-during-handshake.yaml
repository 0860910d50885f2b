about: A DDL commits while a Server is reconnecting over a slow link. The Server must still hear of it.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k
  - await server-1 k
  - cut server-1
  - delay server-1 pd 4s one-way=true
  - uncut server-1
  - together:
      - get server-1 uncached timeout=1s    # traffic, for a release that sends none unasked
      - sleep 6s                            # PD hears its Hello at 4 s, and its next word at 8 s
  - put server-0 k                          # the last DDL, since a later one would show the gap
  - sleep 3s
  - heal
  - sleep 10s
  - await server-1 absent within=1m
  - get server-1 k
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
