about: DDL and reads on every Server, under random kills, pauses, stalls and cuts.
system: hugegraph
cluster:
  server:
    config: {restserver.max_worker_threads: 512}    # so that requests which hang do not turn later ones away
steps:
  - start register keys=5 write=server write-rate=9/s read-rate=30/s timeout=5s
  - start register name=one-writer prefix=w keys=2 write=server-0 rate=6/s timeout=5s
  - chaos 20s faults=kill,pause,stall,cut nodes=server every=2s for=3s
  - chaos 15s faults=kill,pause nodes=pd every=2s for=3s
  - stop
checks:
  staleness: 12s
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3235
  - releases: "1.7.0"    # a PD follower cannot forward, so a client that stays with one gets no answer
    finds: [wrong-outcome, hung-operation]
    roles: [server]
    messages: [timed out]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3172
