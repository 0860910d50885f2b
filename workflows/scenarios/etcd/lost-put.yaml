about: A lone member acknowledges a put before it has written its log, so a kill loses the put.
system: etcd
cluster:
  member: 1
steps:
  - put member-0 k
  - get member-0 k              # waits behind the first put's writes to the log
  - get member-0 k
  - hold member-0 write **/*.wal
  - put member-0 k timeout=500ms
  - await-hold member-0
  - kill member-0
  - restart member-0
  - get member-0 k
checks:
  staleness: 0s
known:
  - releases: "3.4.16"
    finds: [stale-read]
    link: https://github.com/etcd-io/etcd/issues/14370
