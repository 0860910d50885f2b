about: A primary must open, with its synced writes, after the power goes during a flush that follows a dropped family.
# A sync of the folder is skipped, so the cut leaves a MANIFEST that names a missing SST.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - put primary a sync=true
  - create-family primary late
  - reopen primary
  - drop-family primary late
  - put primary b sync=true
  - flush primary
  - get primary b
  - power-cut primary
  - restart primary
  - get primary a
  - get primary b
checks:
  staleness: 0s
known:
  - releases: ">= 7.4.0, < 7.4.5"
    finds: [wrong-outcome]
    roles: [primary]
