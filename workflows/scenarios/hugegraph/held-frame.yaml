about: A link goes silent while news of a DDL waits for its window. No renewal may have overtaken it.
system: hugegraph
cluster:
  pds: 1
  servers: 2
  window: 6s                            # at 200 ms the stall could not be aimed
steps:
  - repeat: 2                           # the first may be seen early, by a read that had to ask PD anyway
    steps:
      - put server-0 k0
      - await server-1 k0               # its frame begins a window
  - put server-0 k0                     # so this one's is held
  - sleep 3s
  - stall server-1
  - start register keys=1 write-rate=0 read=server-1 read-rate=10/s
  - sleep 11s
  - heal
  - await server-1 k0
  - stop
checks:
  staleness: 12s
