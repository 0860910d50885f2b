about: An ingestion that meets a full disk makes the next atomic flush fail, though the disk has room by then.
# The MANIFEST keeps the error, but no recovery starts. The flush then takes that error for its own.
system: rocksdb
cluster:
  secondaries: 0
  options: {atomic_flush: true}
steps:
  - put primary x
  - get primary x
  - fail primary sync MANIFEST-* error=ENOSPC
  - ingest primary y
  - heal
  - await-recovery primary
  - flush primary
checks:
  staleness: 0s
known:
  - releases: ">= 8.11.4"
    finds: [wrong-outcome]
    messages: [MANIFEST]
    needs: [options.atomic_flush=true, ingest primary]
