about: A Store's reply to a put is lost. The Server sends the put again by itself, and it replaces a later write.
# NodeTxExecutor.retryingInvoke sends a write again after an error, and Store does not look at its
# batch id. The put had timed out, so it was free to take effect, but only once. HugeGraph does not
# promise that.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server vertex:k
  - stall store-0 server-0 one-way=true
  - put server-0 vertex:k timeout=2s    # Store applies it, and its reply is held
  - get server-1 vertex:k
  - put server-1 vertex:k expect=ok
  - get server-1 vertex:k
  - cut server-0 store
  - heal
  - sleep 8s
  - get server-1 vertex:k
checks:
  linearizable: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [not-linearizable]
    roles: [server]
