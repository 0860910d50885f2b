about: A leader is frozen and deposed, and wakes to echoes and reads that it must not answer.
system: hugegraph
cluster:
  servers: 2
  lease: 5s
steps:
  - put server-0 first
  - transfer pd-0
  - await server-0 first
  - put server-0 k0
  - put pd-0 kv:k
  - await server-1 k0
  - stall server-1
  - pause pd-0
  - await-leader pd-0
  - await server-0 absent
  - put server-0 k0
  - put pd-1 kv:k
  - together:
      - get pd-0 kv:k fresh=true
      - - sleep 6s
        - heal
  - start register keys=1 write-rate=0 read=server-1 read-rate=20/s
  - await server-1 k0
  - stop
  - await server-0 k0
checks:
  staleness: 5s
