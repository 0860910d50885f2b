about: A copy that PD's watch keeps up to date must come to agree with PD, through a leader's death and racing writes.
system: hugegraph
cluster:
  servers: 1
steps:
  - start set op=put prefix=watched: write=pd write-rate=30/s read=pd-0 read-rate=2/s timeout=5s
  - sleep 2s
  - kill pd-leader as=old
  - restart old
  - stop
  - start put-race prefix=watched: keys=150 write=pd clients=4 write-rate=15/s read-rate=0
  - sleep 11s
  - stop
  - scan pd-leader watched: fresh=true    # what PD holds
  - sleep 13s
  - scan pd watched:                      # what its watch has said
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [pd]
    sometimes: true
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.7.0"    # a PD follower cannot forward, so a client that stays with one gets no answer
    finds: [wrong-outcome, hung-operation]
    roles: [pd]
    messages: [timed out, context deadline exceeded]
    sometimes: true
    link: https://github.com/apache/hugegraph/issues/3172
