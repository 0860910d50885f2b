about: A PD leader is cut off from its peers but not from clients. Neither it nor its successor may answer with old values.
# PD answers a get from its local store, with no check that it has a quorum.
system: hugegraph
cluster:
  servers: 1
steps:
  - put pd kv:k0                # a PD's first calls take longer than the load's time-out
  - get pd kv:k0
  - start register prefix=kv: keys=3 write=pd write-rate=60/s read=pd read-rate=150/s timeout=1s
  - repeat: 3
    steps:
      - sleep 3s
      - partition pd-leader
      - sleep 6s
      - heal
  - sleep 2s
  - stop
checks:
  linearizable: true
known:
  - releases: "1.5.0"         # a new leader answers before it has applied the old one's last writes
    finds: [not-linearizable]
    roles: [pd]
    sometimes: true
    link: https://github.com/apache/hugegraph/pull/3237
  - releases: "1.7.0"         # its followers cannot forward
    finds: [wrong-outcome]
    roles: [pd]
    messages: ["deadline exceeded", "timed out"]
    link: https://github.com/apache/hugegraph/issues/3172
