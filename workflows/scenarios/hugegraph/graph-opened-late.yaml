about: A Server opens a graph while another is changing it. It must miss no change, then or later.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - put server-0 g/k
  - delay server-1 pd 100ms
  - together:
      - create-graph server-1 g timeout=2m expect=any    # opens it, also where Servers do not share graphs
      - - sleep 100ms
        - put server-0 g/k
  - await server-1 g/k within=1m
  - put server-0 g/k
  - heal
  - sleep 13s
  - get server-1 g/k
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
