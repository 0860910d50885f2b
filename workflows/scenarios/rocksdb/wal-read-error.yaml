about: After one failed read of the WAL, a catch-up that reports success must have caught up.
# The cause is that of manifest-read-error: the secondary never reads that WAL again.
system: rocksdb
steps:
  - put primary a
  - fail secondary-0 read *.log
  - catch-up secondary-0      # may fail
  - put primary b
  - catch-up secondary-0      # so may this one, until the secondary reopens
  - get secondary-0 b
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [secondary]
