name: embedded
settings:
  engine: lmdb                  # or lmdb-writemap, sqlite or sqlite-wal
  sync: true
roles:
  store:
    ports: [client]
    command: [python3, -S, "{here}/store.py", "{host}", "{port}", "{data}", "{setting.engine}", "{setting.sync}"]
client:
  verbs:
    put: {http: "PUT /{key}", body: "{value}"}
    get: {http: "GET /{key}"}
