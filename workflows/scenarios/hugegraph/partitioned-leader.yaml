about: A PD leader is cut off from its peers but not from clients, and must not answer with old values.
system: hugegraph
cluster:
  servers: 1
steps:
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
