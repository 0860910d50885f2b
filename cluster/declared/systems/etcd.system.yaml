name: etcd
build: etcd
version: ["{build}", --version]
conda-forge: etcd
install: "on Debian and Ubuntu: apt-get install etcd-server"

settings:
  serializable: false           # true lets a member answer a get by itself

roles:
  member:
    count: 3
    ports: [client, peer]
    peers:
      # Members derive their ids from these addresses, so all must be told the same ones.
      cluster: {port: peer, each: "{node}=http://{address}", direct: true}
    command:
      - "{build}"
      - --name={node}
      - --data-dir={data}
      - --listen-client-urls=http://{address}
      - --advertise-client-urls=http://{address}
      - --listen-peer-urls=http://{host}:{port.peer}
      - --initial-advertise-peer-urls=http://{host}:{port.peer}
      - --initial-cluster={peers.cluster}
      - --heartbeat-interval=50
      - --election-timeout=500
    ready: {http: GET /health, field: health, equals: "true"}
    leader: {http: GET /metrics, contains: "\netcd_server_is_leader 1"}

client:
  sign-in:                      # for --attach, if its file has credentials
    http: POST /v3/auth/authenticate
    json: '{"name": "{user}", "password": "{password}"}'
    field: token
    send: {Authorization: "{token}"}
  verbs:
    put:
      http: POST /v3/kv/put
      json: '{"key": "{key.base64}", "value": "{value.base64}"}'
    get:
      http: POST /v3/kv/range
      json: '{"key": "{key.base64}", "serializable": {setting.serializable}}'
      replies:
        - {field: kvs.0.value, decode: base64}
        - {field: header, absent: true}
    delete:
      http: POST /v3/kv/deleterange
      json: '{"key": "{key.base64}"}'
    create:
      http: POST /v3/kv/txn
      json: >
        {"compare": [{"key": "{key.base64}", "target": "CREATE", "create_revision": 0}],
         "success": [{"request_put": {"key": "{key.base64}", "value": "{value.base64}"}}]}
      replies: &transaction
        - {field: succeeded, equals: "true"}
        - {status: 200, field: header, outcome: fail}
    cas:
      http: POST /v3/kv/txn
      json: >
        {"compare": [{"key": "{key.base64}", "target": "VALUE", "value": "{from.base64}"}],
         "success": [{"request_put": {"key": "{key.base64}", "value": "{value.base64}"}}]}
      replies: *transaction
