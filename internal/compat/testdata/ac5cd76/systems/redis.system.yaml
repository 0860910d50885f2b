name: redis
build: redis-server
version: ["{build}", --version]
conda-forge: redis-server
install: "on Debian and Ubuntu: apt-get install redis-server"

settings:
  appendfsync: always           # or everysec, or no

roles:
  primary:
    ports: [client]
    files:
      redis.conf: &configuration |
        bind {host}
        port {port}
        protected-mode no
        dir "{data}"
        save ""
        appendonly yes
        appendfsync {setting.appendfsync}
        repl-diskless-sync-delay 0
    command: ["{build}", "{file.redis.conf}"]
    ready: {redis: [PING]}
  replica:
    ports: [client]
    after: [primary]
    peers:
      host: {role: primary, each: "{host}"}
      port: {role: primary, each: "{port}"}
    files:
      redis.conf: *configuration
    command: ["{build}", "{file.redis.conf}", --replicaof, "{peers.host}", "{peers.port}"]
    ready: {redis: [INFO, replication], contains: "master_link_status:up"}
    verbs: [get]

promises:
  may-be-stale: [replica]

client:
  verbs:
    put:
      redis: [SET, "{key}", "{value}"]
      replies: [&loading {error: LOADING, outcome: refused}]
    get:
      redis: [GET, "{key}"]
      replies: [*loading]
    delete:
      redis: [DEL, "{key}"]
      replies: [*loading]
    create:
      redis: [SET, "{key}", "{value}", NX]
      replies: &conditional [*loading, {nil: true, outcome: fail}]
    cas:
      redis:
        - EVAL
        - if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('SET', KEYS[1], ARGV[2]) end
        - 1
        - "{key}"
        - "{from}"
        - "{value}"
      replies: *conditional
