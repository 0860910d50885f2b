name: planted
timeout: 2s
start-timeout: 20s
settings: {way: log, bug: none}
roles:
  store:
    ports: [client]
    command: [python3, -S, "{here}/store.py", "{host}", "{port}", "{data}", "{setting.way}", "{setting.bug}"]
  replica:
    count: 0
    ports: [client]
    after: [store]
    peers:
      primary: {role: store}
    command: [python3, -S, "{here}/store.py", "{host}", "{port}", "{data}", "{setting.way}", "{setting.bug}", "{peers.primary}"]
    verbs: [get]
promises:
  may-be-stale: {replica: 2s}
client:
  verbs:
    put: {http: "PUT /{key}", body: "{value}"}
    get: {http: "GET /{key}"}
    delete: {http: "DELETE /{key}"}
