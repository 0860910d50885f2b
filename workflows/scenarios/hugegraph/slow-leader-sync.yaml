about: The PD leader's syncs take 300 ms each. PD must stay linearizable.
system: hugegraph
cluster:
  servers: 1
steps:
  - start register prefix=kv: keys=3 write=pd write-rate=20/s read=pd read-rate=60/s timeout=5s
  - sleep 2s
  - slow pd-leader sync **/* 300ms
  - sleep 8s
  - heal
  - sleep 2s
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
