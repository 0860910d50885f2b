about: Repeatable read is snapshot isolation. It allows write skew (G2-item), and nothing graver.
system: postgres
cluster: {isolation: snapshot, standby: 0}
steps:
  - start list-append rate=300/s workers=8
  - sleep 3s
checks:
  isolation: serializable
known:
  - releases: ">= 9.5"          # by design
    finds: [isolation-anomaly]
    messages: [G2-item]
    link: https://www.postgresql.org/docs/current/transaction-iso.html#XACT-REPEATABLE-READ
