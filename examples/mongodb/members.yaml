about: A fourth member joins under load, and takes the place of the leader, which has died.
system: ./mongodb.system.yaml
cluster:
  member: 4                     # member-3 does not start with the others, since it joins
steps:
  - start append rate=40/s timeout=1s
  - sleep 500ms
  - join member-3
  - kill leader as=old
  - await-failover old
  - leave old
  - sleep 1s
checks:
  staleness: 0s
  linearizable: true
