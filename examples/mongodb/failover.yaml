about: No acknowledged write is lost when the leader dies ahead of its followers. With --set cluster.w=1, some are.
system: ./mongodb.system.yaml
steps:
  - start append rate=40/s write=leader read=leader timeout=1s
  - sleep 500ms
  - lag member
  - sleep 1s
  - kill leader as=old
  - unlag member
  - await-failover old
  - sleep 1s
  - restart old
  - sleep 1s
checks:
  staleness: 0s
  linearizable: true
  leaderless: 30s
