about: Read in pages of 500, a vertex's edges come back with the last of each page twice.
# BinaryEntryIterator.fetch ends a batch of 500 on a record that it has returned, and the next page
# starts there.
system: hugegraph
cluster:
  pds: 1
  servers: 2                            # as its neighbours in hugegraph-smoke have
steps:
  - batch server-0 edge:hub.e{0000..1199} timeout=2m
  - scan server-0 edge:hub. page=400    # right
  - scan server-0 edge:hub. page=500
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [malformed-read]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3191
