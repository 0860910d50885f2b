about: A link is slow and then silent. Time that a renewal spent on its way must not lengthen the lease.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k0
  - await server-1 k0
  - delay pd-0 server-1 6s one-way=true
  - sleep 5s
  - put server-0 k0
  - get server-1 uncached timeout=1s    # traffic, for a release that sends none unasked
  - sleep 3800ms                        # renewals from before the put are still arriving
  - stall server-1                      # and news of the put is not there yet
  - get server-1 uncached timeout=1s
  - start register keys=1 write-rate=0 read=server-1 read-rate=10/s
  - sleep 10s
  - stop
  - heal
  - await server-1 absent within=1m     # until it serves again
  - get server-1 k0
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
