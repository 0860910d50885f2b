about: A rolling upgrade, secondary first, loses no write, whether it was in an SST or in the WAL.
system: rocksdb
cluster:
  upgrade-from: 8.11.4
steps:
  - batch primary probe-1 probe-2 probe-3
  - flush primary
  - put primary probe-4
  - restart secondary-0 release=new    # it reads the old primary's files
  - scan secondary-0 probe-
  - batch primary probe-5 -probe-2
  - flush primary
  - put primary probe-6
  - catch-up secondary-0
  - scan secondary-0 probe-
  - shutdown primary
  - restart primary release=new        # it replays the old WAL
  - scan primary probe-
  - put primary probe-7
  - compact primary                    # and rewrites the old SSTs
  - put primary probe-8
  - catch-up secondary-0
  - scan secondary-0 probe-
  - reopen primary
  - scan primary probe-
checks:
  staleness: catch-up
