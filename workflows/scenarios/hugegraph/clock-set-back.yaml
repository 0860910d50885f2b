about: A Server loses PD, and its wall clock is then set back. That must not lengthen its lease.
system: hugegraph
cluster:
  pds: 1
  servers: 2
  lease: 12s
steps:
  - put server-0 k0
  - await server-1 k0
  - start register keys=1 write-rate=0 read=server-1 read-rate=50/s
  - stall server-1
  - put server-0 k0
  - skew server-1 -1h
  - skew pd-0 +1h
  - sleep 16s
  - stop
  - heal
  - await server-1 absent within=1m     # until it serves again
  - get server-1 k0
checks:
  staleness: 12s
