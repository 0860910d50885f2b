about: A secondary gives up an SST that it has open, once the file is gone and the primary has a new MANIFEST.
system: rocksdb
steps:
  - put primary k
  - flush primary
  - catch-up secondary-0
  - get secondary-0 k
  - reopen primary          # which starts a new MANIFEST
  - remove primary *.sst
  - catch-up secondary-0    # it may fail, but it may not succeed with less
  - get secondary-0 k
checks:
  lost-reads: true
known:
  - releases: ">= 6.29.5, < 11.14.0"
    finds: [lost-read]
    roles: [secondary]
