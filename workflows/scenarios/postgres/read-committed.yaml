about: At read committed, a transaction sees one half of another's writes (G-single), and updates are lost.
system: postgres
cluster: {isolation: read-committed, standby: 0}
steps:
  - start list-append rate=300/s workers=8
  - sleep 3s
checks:
  isolation: snapshot
known:
  - releases: ">= 9.5"          # by design
    finds: [isolation-anomaly]
    messages: [G-single]
    link: https://www.postgresql.org/docs/current/transaction-iso.html#XACT-READ-COMMITTED
  - releases: ">= 9.5"
    finds: [isolation-anomaly]
    messages: [lost-update, G-nonadjacent]
    sometimes: true
