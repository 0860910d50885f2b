about: After the new release has written SSTs, a MANIFEST and a WAL, the old one opens them and has every write.
system: rocksdb
cluster:
  secondaries: 0
  upgrade-from: 8.11.4
steps:    # large values reach the blob files and the compression of options that have those
  - batch primary {each-family}probe-1 {each-family}probe-2 {each-family}probe-3 value-size=20KB compressibility=0.5
  - flush primary
  - shutdown primary
  - restart primary release=new
  - batch primary {each-family}probe-4 -{each-family}probe-2 value-size=20KB compressibility=0.5
  - compact primary
  - put primary {each-family}probe-1
  - flush primary
  - put primary {each-family}probe-5
  - scan primary {each-family}probe-
  - shutdown primary
  - restart primary release=old
  - scan primary {each-family}probe-
  - compact primary
  - scan primary {each-family}probe-
checks:
  staleness: catch-up
known:
  - releases: "8.11.4"     # the old release; it cannot read 11.8.1's default format_version
    finds: [wrong-outcome]
    roles: [primary]
    messages: [format_version]
    sometimes: true        # it depends on the new release too
