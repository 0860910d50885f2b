about: A catch-up sometimes succeeds without doing anything.
system: memory
steps:
  - put primary k
  - catch-up replica-0
  - get replica-0 k
checks:
  staleness: catch-up
known:
  - releases: "2.5.0"
    finds: [stale-read]
    sometimes: true
