about: PD's key-value store stays linearizable while its leaders are paused and killed.
system: hugegraph
cluster:
  servers: 1
steps:
  - start register prefix=kv: keys=5 write=pd write-rate=30/s read=pd read-rate=90/s timeout=5s
  - repeat: 2
    steps:
      - sleep 2s
      - pause pd-leader as=old    # reads queue up at it, while another takes over
      - await-leader old timeout=1m
      - sleep 1s
      - resume old
      - sleep 2s
      - kill pd-leader as=old
      - restart old
  - chaos 10s faults=kill,pause nodes=pd every=2s for=2s
  - stop
checks:
  linearizable: true
known:
  - releases: "1.7.0"    # a PD follower cannot forward, so a client that stays with one gets no answer
    finds: [wrong-outcome, hung-operation]
    roles: [pd]
    messages: [timed out, context deadline exceeded]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3172
