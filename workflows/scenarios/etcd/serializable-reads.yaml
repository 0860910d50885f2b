about: A member that is cut off goes on answering serializable reads, which grow as stale as the partition is old.
system: etcd
cluster:
  serializable: true
steps:
  - put leader k
  - await member k
  - partition follower as=alone
  - put leader k
  - sleep 2s
  - get alone k
  - rejoin alone
  - await member k within=10s
checks:
  staleness: 1s
known:
  - releases: ">= 3.0"          # by design
    finds: [stale-read]
    link: https://etcd.io/docs/v3.4/learning/api_guarantees/
