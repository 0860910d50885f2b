about: A replica misses a delete that was flushed before its catch-up.
system: memory
steps:
  - put primary k
  - catch-up replica-0
  - delete primary k
  - flush primary
  - catch-up replica-0
  - get replica-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 1.2.0, < 2.0.0"
    finds: [stale-read]
