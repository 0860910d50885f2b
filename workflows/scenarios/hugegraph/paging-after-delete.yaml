about: A deleted vertex stays in its label's index. A scan in pages ends at a page that has only such entries, with no error.
# HstoreTable inserts an entry of a label's index in one partition, and deletes it in another.
# PageEntryIterator.fetch takes a page with only such entries for the end.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 typed:p.v{0..9}
  - scan server-0 typed:p. page=1       # right
  - put server-0 typed:q.v{0..9}
  - delete server-0 typed:p.v{3..4}
  - delete server-0 typed:q.v{3..4}
  - scan server-0 typed:p. page=1
  - scan server-0 typed:q. page=1       # the same, for vertices that it has never served
checks:
  linearizable: true
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read, not-linearizable]
    roles: [server]
