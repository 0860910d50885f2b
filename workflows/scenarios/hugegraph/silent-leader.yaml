about: PD's leader goes silent to followers that have never dialled it. Another must lead within 5 s.
# RaftEngine makes raft.rpc-timeout the connect time-out too, so an election waits 10 s on a frozen
# peer. Followers that took part in the first election already have a connection, which is why
# frozen-first-leader is quicker. The limit of 5 s is stalemate's own.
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
