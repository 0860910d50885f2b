about: A catch-up fails once the primary flushes a column family made after the secondary opened.
system: rocksdb
steps:
  - put primary k
  - create-family primary late
  - put primary late:k
  - catch-up secondary-0
  - get secondary-0 k
  - flush primary late
  - catch-up secondary-0    # the secondary may ignore the family, but it may not fail
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [wrong-outcome]
    roles: [secondary]
    messages: [referencing unknown column family]
    link: https://github.com/facebook/rocksdb/issues/12821
