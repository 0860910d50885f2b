about: A replica goes on serving while its link to the primary is stalled, and grows as stale as the stall is old.
system: redis
steps:
  - put primary-0 k
  - await replica-0 k
  - stall replica-0 primary
  - put primary-0 k
  - sleep 2s
  - get replica-0 k
  - unstall replica-0
  - await replica-0 k
checks:
  staleness: 1s
known:
  - releases: ">= 3.0"          # by design
    finds: [stale-read]
    roles: [replica]
    link: https://redis.io/docs/latest/operate/oss_and_stack/management/replication/
