about: The reply to a create is held, and another Server deletes the key. Sending the create again must not revive it.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - stall pd-0 server-0 one-way=true
  - together:
      - create server-0 k timeout=1m
      - - sleep 1500ms
        - get server-1 k
        - delete server-1 k
        - sleep 3s              # server-0 has given up waiting at least once
        - heal
  - get server-1 k fresh=true
checks:
  staleness: 12s
