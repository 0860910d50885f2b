about: After a graph is cleared, a new property key must not get the id of one that is still there.
# Clearing a graph resets its id counter. On 1.5.0 the reset's prefix misses the counters by a
# slash, so that release holds.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create-graph server-0 g timeout=1m
  - create-graph server-1 g timeout=1m expect=any    # for releases whose Servers do not share graphs
  - create server-0 g/old id=true
  - await server-1 g/old
  - clear-graph server-0 g timeout=1m
  - create server-1 g/new id=true    # its first, so it asks PD for ids
  - create server-1 g/new expect=fail
  - scan server-1 g/ fresh=true
  - scan server-1 g/
checks:
  lost-reads: true
  lost-updates: true
known:
  - releases: "1.7.0"
    finds: [duplicate-create, lost-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/pull/3237
