about: PD's leader goes silent to followers that have never dialled it. Another must lead within 5 s.
system: hugegraph
cluster:
  servers: 1
steps:
  - transfer pd-0
  - restart pd-1                        # a follower dials its peers only in an election
  - restart pd-2
  - sleep 3s
  - pause pd-leader as=old
  - await-leader old timeout=1m
  - put pd-leader kv:k expect=ok
checks:
  leaderless: 5s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [no-leader]
    roles: [pd]
    link: https://github.com/apache/hugegraph/pull/3237
