about: A catch-up fails once the primary drops a column family made after the secondary opened.
system: rocksdb
steps:
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k
  - create-family primary late
  - drop-family primary late
  - catch-up secondary-0    # the secondary may ignore the family, but it may not fail
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [wrong-outcome]
    roles: [secondary]
    messages: [dropping non-existing column family]
