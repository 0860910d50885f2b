about: After a catch-up fails to list the WALs, the next must still serve the table that the first one found.
# A catch-up that fails after it has read the MANIFEST does not install what it read. The next one
# finds nothing new, and reports success.
system: rocksdb
steps:
  - put primary k
  - flush primary
  - fail secondary-0 list .   # comes after the MANIFEST is read
  - catch-up secondary-0
  - catch-up secondary-0      # finds nothing new in the MANIFEST
  - get secondary-0 k
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [secondary]
