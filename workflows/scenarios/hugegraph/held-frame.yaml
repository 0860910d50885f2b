about: A link goes silent while news of a DDL waits for its window. No renewal may have overtaken it.
system: hugegraph
cluster:
  pds: 1
  servers: 2
  window: 5s                            # at 200 ms the stall could not be aimed
steps:
  - put server-0 k
  - await server-1 k                    # its frame begins a window
  - put server-0 k                      # so this one's is held
  - sleep 3s
  - stall server-1
  - sleep 9200ms
  - get server-1 k
  - heal
  - await server-1 absent within=1m     # until it serves again
  - get server-1 k
checks:
  staleness: 12s
