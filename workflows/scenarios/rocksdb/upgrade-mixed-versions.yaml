about: A secondary on the old release follows a primary on the new one, or else its catch-up fails.
system: rocksdb
cluster:
  upgrade-from: 8.11.4
steps:
  - put primary probe-1
  - catch-up secondary-0
  - shutdown primary
  - restart primary release=new
  - put primary probe-2
  - flush primary
  - put primary probe-3
  - catch-up secondary-0
  - scan secondary-0 probe-
checks:
  staleness: catch-up
known:
  - releases: "8.11.4"     # the secondary's; it cannot open an SST of 11.8.1's default format_version, and reports success
    finds: [stale-read]
    roles: [secondary]
    sometimes: true        # it depends on the new release too
