about: No acknowledged write is lost when the leader is cut off. With --set cluster.w=1, some are. It needs containers.
system: ./mongodb.system.yaml
steps:
  - start append rate=40/s write=leader read=leader timeout=1s
  - sleep 500ms
  - partition leader as=old
  - await-failover old
  - sleep 1s
  - rejoin old
  - sleep 1s
checks:
  staleness: 0s
  linearizable: true
  leaderless: 30s
