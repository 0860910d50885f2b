about: A rolling upgrade, secondary first, loses no write, whether it was in an SST or in the WAL.
system: rocksdb
cluster:
  upgrade-from: 8.11.4
steps:    # large values reach the blob files and the compression of options that have those
  - batch primary {each-family}probe-1 {each-family}probe-2 {each-family}probe-3 value-size=20KB compressibility=0.5
  - flush primary
  - put primary {each-family}probe-4
  - restart secondary-0 release=new    # it reads the old primary's files
  - scan secondary-0 {each-family}probe-
  - batch primary {each-family}probe-5 -{each-family}probe-2 value-size=20KB compressibility=0.5
  - flush primary
  - put primary {each-family}probe-6
  - catch-up secondary-0
  - scan secondary-0 {each-family}probe-
  - shutdown primary
  - restart primary release=new        # it replays the old WAL
  - scan primary {each-family}probe-
  - put primary {each-family}probe-7
  - compact primary                    # and rewrites the old SSTs
  - put primary {each-family}probe-8
  - catch-up secondary-0
  - scan secondary-0 {each-family}probe-
  - reopen primary
  - scan primary {each-family}probe-
checks:
  staleness: catch-up
