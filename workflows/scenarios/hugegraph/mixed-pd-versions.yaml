about: One PD is too old for transactions. No DDL may be lost when it leads, and the bound must hold once it is upgraded.
system: hugegraph
cluster:
  servers: 2
  nodes:
    pd-2: {version: old-until-restart}
steps:
  - transfer pd-0
  - put server-0 k
  - transfer pd-2               # it would have skipped a transaction
  - get server-1 k fresh=true
  - put server-1 k
  - get server-0 k fresh=true
  - restart pd-2                # the upgrade
  - sleep 8s                    # DDL is frozen while the Servers take their leases
  - get server k
  - put server-0 k
  - sleep 13s
  - get server k
checks:
  staleness: 12s
  lost-reads: true
  counters:
    - {nodes: [server], name: alives, min: 1}
