# Redis, as a store whose followers refuse writes. Its leader changes only when it is told to.
name: led
roles:
  member:
    count: 2
    ports: [client]
    peers:
      others: {others: true, direct: true, join: " "}
    command: [redis-server, --bind, "{host}", --port, "{port}", --save, "", --repl-diskless-sync-delay, 0, --protected-mode, "no",
              --replica-announce-ip, "{host}"]
    ready: {command: [sh, -c, 'test -n "$2" && redis-cli -h $0 -p $1 ping', "{host}", "{port}", "{peers.others}"], contains: PONG}
    bootstrap: [sh, "{here}/follow.sh", "{host}", "{port}", "{peers.others}"]
    leader: {redis: [ROLE], field: "0", equals: master}
    leader-only: [put]
    join:
      after: [sh, "{here}/follow.sh", "{leader.host}", "{leader.port}", "{address}"]
    leave: [redis-cli, -h, "{host}", -p, "{port}", shutdown, nosave]
faults:
  mark:
    inject: [touch, "{here}/{node}.mark"]
    prove: [test, -e, "{here}/{node}.mark"]
    undo: [rm, "{here}/{node}.mark"]
promises:
  may-be-stale: {member: 30s}
  survive-kill: none
  survive-power-cut: none
client:
  verbs:
    put:
      redis: [SET, "{key}", "{value}"]
      replies: [{error: READONLY, outcome: refused}]
    get:
      redis: [GET, "{key}"]
    hand-over:
      redis: [FAILOVER, TIMEOUT, "{limit}"]
      args: {limit: [60000, 90000]}
