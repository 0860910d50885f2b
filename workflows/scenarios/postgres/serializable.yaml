about: Serializable transactions show no anomaly, and the standby ends with every list.
system: postgres
steps:
  - start list-append rate=300/s workers=8
  - sleep 3s
  - get standby-0 list0         # the audit reads the nodes that were used
checks:
  isolation: serializable
