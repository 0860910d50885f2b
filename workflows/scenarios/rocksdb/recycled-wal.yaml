about: A catch-up never returns once the primary reuses a WAL file.
system: rocksdb
# A reused file still holds records of its earlier life. The secondary's reader
# rejects the first of them without moving past it, and so spins on it for ever.
timeout: 3s
cluster:
  options:
    recycle_log_file_num: 2
steps:
  - put primary k
  - catch-up secondary-0
  - get secondary-0 k       # the only read that is answered while the bug is there
  - flush primary           # the first WAL is kept for reuse
  - put primary j
  - flush primary           # and is now the current one
  - catch-up secondary-0
  - get secondary-0 j
checks:
  staleness: catch-up
known:
  - releases: ">= 9.1.0"    # before that, the default recovery mode turned reuse off
    finds: [wrong-outcome]
    roles: [secondary]
    messages: [timed out]
