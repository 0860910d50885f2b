about: 1,000 property keys are created in 10 s, and every Server must list them all.
system: hugegraph
cluster:
  jvm: benchmark
steps:
  - start set keys=1000 write=server-0 write-rate=100/s read=server-1,server-2 read-rate=2/s
  - sleep 24s
  - stop
  - scan server
checks:
  staleness: 12s
  availability:
    - {nodes: [server], max: 0s, hang: 12s}
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/2617
