about: With atomic flushes, the catch-up that fails in new-column-family spoils the later ones too.
# The group that failed stays in AtomicGroupReadBuffer, so the next group does not fit.
system: rocksdb
cluster:
  options: {atomic_flush: true}
steps:
  - put primary k
  - create-family primary late
  - put primary late:k
  - catch-up secondary-0
  - flush primary
  - catch-up secondary-0    # fails as in new-column-family
  - get secondary-0 k
  - put primary k
  - flush primary
  - catch-up secondary-0
checks:
  staleness: catch-up
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    roles: [secondary]
    messages: [referencing unknown column family, corrupted atomic group]
    link: https://github.com/facebook/rocksdb/issues/12821
