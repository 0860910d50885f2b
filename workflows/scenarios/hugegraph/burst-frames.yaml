about: 1,000 creates in 10 s reach each Server in one frame per 200 ms, and nobody is fenced.
system: hugegraph
cluster:
  window: 200ms
steps:
  - start set keys=1000 write=server-0 write-rate=100/s read=server-1,server-2 read-rate=2/s
  - sleep 10s
  - stop
checks:
  lost-reads: true
  counters:
    - {nodes: [server], name: frames, min: 1, max: 60}    # 51, and 2 s for the last creates to return
    - {nodes: [server], name: [refusals, fenced-ms], max: 0}
