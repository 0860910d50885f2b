about: Each flaw of the lease protocol's reference, with the scenario that must catch it.
releases:
  hugegraph: [reference]
entries:
  - {name: no-lease, run: hugegraph/slow-link, set: cluster.flaw=no-lease, finds: stale-read}
  - {name: lease-from-receipt, run: hugegraph/slow-link, set: cluster.flaw=lease-from-receipt, finds: stale-read}
  - {name: no-read-index, run: hugegraph/deposed-leader, set: cluster.flaw=no-read-index, finds: stale-read}
  - {name: alive-before-frames, run: hugegraph/held-frame, set: cluster.flaw=alive-before-frames, finds: stale-read}
  - {name: snapshot-before-register, run: hugegraph/ddl-during-handshake, set: cluster.flaw=snapshot-before-register, finds: stale-read}
  - {name: fence-on-disconnect, run: hugegraph/pd-leader-kill, set: cluster.flaw=fence-on-disconnect, finds: unavailable}
  - {name: no-compare, run: hugegraph/duplicate-create, set: cluster.flaw=no-compare, finds: duplicate-create}
  - {name: no-dedup, run: hugegraph/resent-ddl, set: cluster.flaw=no-dedup, finds: stale-read}
  - {name: no-incarnation, run: hugegraph/write-after-drop, set: cluster.flaw=no-incarnation, finds: wrong-outcome}
  - {name: split-txn, run: hugegraph/torn-ddl, set: cluster.flaw=split-txn, finds: torn-batch}
  - {name: wall-clock, run: hugegraph/clock-set-back, set: cluster.flaw=wall-clock, finds: stale-read}
