about: A Server that is asked for a new graph while it is opening that graph opens it again, and answers with an error.
system: hugegraph
timeout: 1m
cluster:
  pds: 1
  servers: 2
steps:
  - put server-0 k
  - delay server-1 pd 50ms    # so that each look at PD outlasts the gap between two requests
  - create-graph server-0 g
  - together:
      - get server-1 graph:g
      - [sleep 100ms, get server-1 graph:g]
      - [sleep 200ms, get server-1 graph:g]
      - [sleep 300ms, get server-1 graph:g]
      - [sleep 400ms, get server-1 graph:g]
      - [sleep 500ms, get server-1 graph:g]
  - get server-0 k
checks:
  availability:
    - {nodes: [server], max: 0s, hang: 30s}
known:
  - releases: "1.7.0"
    finds: [unavailable]
    roles: [server]
    sometimes: true
