name: journal
settings: {habit: none}
roles:
  store:
    ports: [client]
    command: [python3, -S, "{here}/journal.py", "{host}", "{port}", "{data}", "{setting.habit}"]
client:
  verbs:
    put: {http: "PUT /{key}", body: "{value}"}
    get: {http: "GET /{key}"}
