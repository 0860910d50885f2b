about: The PD leader is killed during DDL. Servers must keep serving, and keep up.
# On 1.5.0, a Server's key-value client stays with the PD that led when it started. The client of
# 1.7.0 tries the other PDs, but its followers cannot forward.
system: hugegraph
cluster:
  servers: 2
steps:
  - put server-0 k0
  - await server-1 k0
  - start register keys=1 write-rate=0 read=server-1 read-rate=20/s timeout=5s    # reads, even while no DDL returns
  - put server-0 v0
  - await server-1 v0
  - put server-0 v0
  - start visibility write=server-0 read=server-1 rate=2/s within=2s timeout=5s
  - sleep 2s
  - kill pd-leader as=old
  - await-leader old
  - sleep 15s
  - stop
  - get server-1 v0
checks:
  staleness: 12s
  availability:
    - {nodes: [server-0], max: 12s}            # DDL may wait for an election
    - {nodes: [server-1], max: 0s, hang: 5s}   # reads may not
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3235
  - releases: "1.5.0 || 1.7.0"    # a Server never looks for another PD to write to
    finds: [unavailable]
    roles: [server]
  - releases: "1.7.0"    # a PD follower cannot forward, so a client that stays with one gets no answer
    finds: [wrong-outcome, hung-operation]
    roles: [server]
    messages: [timed out]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3172
