about: A replica misses an overwrite that was flushed before its catch-up.
system: memory
steps:
  - put primary k
  - catch-up replica-0
  - put primary k
  - flush primary
  - catch-up replica-0
  - get replica-0 k
checks:
  staleness: catch-up
known:
  - releases: "< 1.3.0"
    finds: [stale-read]
