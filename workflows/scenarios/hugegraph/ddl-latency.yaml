about: How long 200 DDLs, one after another, each take to show on the other Servers.
system: hugegraph
cluster:
  jvm: benchmark
steps:
  - sleep 1s                # the start ends with a DDL, whose window would hold back the first few
  - start visibility write=server-0 read=server rate=4/s within=12s
  - sleep 50s
  - stop
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3235
