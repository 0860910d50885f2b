about: The Store that leads is frozen until another has taken over. Once it wakes, a scan comes back short or empty, with no error.
# As in short-scan, a Server asks the Store that it takes for the leader, which leaves out the partitions that it has lost.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  stores: 3
  servers: 1
steps:
  - batch server-0 vertex:v{00..29}
  - "scan server-0 vertex:"
  - repeat: 3
    steps:
      - transfer store-0
      - put server-0 vertex:w{0..9}       # a write is what tells a Server of the new leader
      - pause store-0
      - sleep 4s                          # an election takes 3 s, and the Server hears of it later
      - resume store-0
      - scan server-0 vertex: expect=any timeout=5s
      - scan server-0 vertex: expect=any timeout=5s
      - await-replicas store
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    needs: [pause store]
    sometimes: true           # the Server may learn of the new leader first
