about: A replica misses an overwrite from before the primary's restart.
system: memory
steps:
  - put primary k
  - catch-up replica-0
  - put primary k
  - restart primary
  - catch-up replica-0
  - get replica-0 k
checks:
  staleness: catch-up
known:
  - releases: "2.1.0"
    finds: [stale-read]
