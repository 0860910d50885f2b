about: After one failed read of the MANIFEST, a catch-up that reports success must have caught up.
# log::Reader::UnmarkEOFInternal stops for good at a failed read, and reports the failure only if it
# got some bytes. Later catch-ups serve newer writes, but never a flushed one.
system: rocksdb
steps:
  - put primary a
  - flush primary
  - put primary b
  - reopen secondary-0
  - put primary c
  - flush primary
  - put primary d
  - fail secondary-0 read MANIFEST-*
  - catch-up secondary-0      # may fail
  - catch-up secondary-0      # so may this one, until the secondary reopens
  - get secondary-0 d
  - get secondary-0 c
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [stale-read]
    roles: [secondary]
