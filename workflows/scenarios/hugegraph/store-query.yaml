about: A Store's own query service leaves out a vertex that it cannot decode, and it can decode none that has a property. It needs 1.7.0.
# Store's BytesBuffer.readProperty expects a type byte that a Server does not write. No Server calls
# that service.
system: hugegraph
cluster:
  pds: 1
  servers: 1
steps:
  - put server-0 vertex:a
  - get server-0 vertex:a
  - get store-0 vertex:a
checks:
  linearizable: true
known:
  - releases: "1.7.0"
    finds: [not-linearizable]
    roles: [store]
