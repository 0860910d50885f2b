about: A Server whose links to PD have gone silent keeps answering from its cache.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - start visibility write=server-0 read=server-1 rate=1/s within=2s
  - sleep 2500ms                        # between two writes, when its cache is whole
  - stall server-1 pd
  - get server-1 uncached timeout=1s    # has to ask PD
  - sleep 13s
  - heal
  - sleep 2s
  - stop
checks:
  staleness: 12s
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [stale-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
