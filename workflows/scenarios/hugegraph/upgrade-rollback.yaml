about: After the new release has written schema and vertices, each role goes back to the old one, which has every write.
system: hugegraph
timeout: 30s
cluster:
  pds: 1
  servers: 1
  upgrade-from: 1.5.0
steps:
  - batch server-0 vertex:old{0..4}
  - restart pd release=new timeout=1m
  - restart store release=new timeout=1m
  - restart server release=new timeout=1m
  - create server-0 k
  - batch server-0 vertex:new{0..4}
  - restart pd release=old timeout=1m
  - restart store release=old timeout=1m
  - restart server release=old timeout=1m
  - get server-0 k
  - "scan server-0 vertex:"
checks:
  linearizable: true
known:
  - releases: "1.5.0"     # the old release; 1.7.0 keeps each graph under the space DEFAULT, and neither looks where the other does
    finds: [not-linearizable]
    roles: [server]
    sometimes: true       # it depends on the new release too
