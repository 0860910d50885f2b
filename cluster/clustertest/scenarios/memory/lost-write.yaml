about: The primary restarts without a write that it had acknowledged.
system: memory
steps:
  - put primary k
  - restart primary
  - get primary k
checks:
  staleness: catch-up
known:
  - releases: "2.2.0"
    finds: [stale-read]
