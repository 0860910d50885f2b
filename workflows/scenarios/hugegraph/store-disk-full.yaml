about: A Store's disk fills up. It may refuse writes, but sometimes it acknowledges one that raft has refused, and so loses it.
# The Store ends its wait for raft before it notes the error, and may answer in between.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 vertex:first timeout=2m
  - start set op=put prefix=vertex: keys=100 write-rate=20/s read-rate=0 timeout=5s
  - sleep 2s
  - fail store-0 write **/* error=ENOSPC times=all
  - sleep 2s
  - stop
  - kill store-0
  - heal
  - await server-0 vertex:first within=3m timeout=3m fresh=true
  - repeat: 99
    steps:
      - get server-0 vertex:s{i} fresh=true
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    sometimes: true
