about: A secondary on the old release follows a primary on the new one, or else its catch-up fails.
system: rocksdb
cluster:
  upgrade-from: 8.11.4
steps:    # large values reach the blob files and the compression of options that have those
  - put primary {each-family}probe-1
  - catch-up secondary-0
  - shutdown primary
  - restart primary release=new
  - put primary {each-family}probe-2 value-size=20KB compressibility=0.5
  - flush primary
  - put primary {each-family}probe-3
  - catch-up secondary-0
  - scan secondary-0 {each-family}probe-
  - compact primary                    # the last level may have a compression of its own
  - catch-up secondary-0
  - scan secondary-0 {each-family}probe-
checks:
  staleness: catch-up
known:
  - releases: "8.11.4"     # the secondary's; it cannot open an SST of 11.8.1's default format_version, and reports success
    finds: [stale-read]
    roles: [secondary]
    sometimes: true        # it depends on the new release too
