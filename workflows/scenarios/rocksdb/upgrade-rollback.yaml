about: After the new release has written SSTs, a MANIFEST and a WAL, the old one opens them and has every write.
system: rocksdb
cluster:
  secondaries: 0
  upgrade-from: 8.11.4
steps:
  - batch primary probe-1 probe-2 probe-3
  - flush primary
  - shutdown primary
  - restart primary release=new
  - batch primary probe-4 -probe-2
  - compact primary
  - put primary probe-1
  - flush primary
  - put primary probe-5
  - scan primary probe-
  - shutdown primary
  - restart primary release=old
  - scan primary probe-
  - compact primary
  - scan primary probe-
checks:
  staleness: catch-up
known:
  - releases: "8.11.4"     # the old release; it cannot read 11.8.1's default format_version
    finds: [wrong-outcome]
    roles: [primary]
    messages: [format_version]
    sometimes: true        # it depends on the new release too
