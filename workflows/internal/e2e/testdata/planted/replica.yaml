about: A replica is read once, before the writes.
system: ./store.system.yaml
cluster: {replica: 1}
steps:
  - get replica-0 k1
  - sleep 300ms
  - put store-0 k{1..3}
