about: The primary restarts after its last write. No client uses the replica, which is only paused for a moment.
system: ./store.system.yaml
cluster: {replica: 1}
steps:
  - put store-0 k{1..3}
  - pause replica-0
  - resume replica-0
  - sleep 500ms
  - kill store-0
  - sleep 500ms
