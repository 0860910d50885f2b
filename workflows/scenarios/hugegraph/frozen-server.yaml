about: A Server that was frozen during DDL wakes up and serves the schema it had.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - start visibility write=server-0 read=server-1 rate=1/s within=2s timeout=2s
  - sleep 2s
  - pause server-1
  - sleep 30s
  - resume server-1
  - sleep 2s
  - stop
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
