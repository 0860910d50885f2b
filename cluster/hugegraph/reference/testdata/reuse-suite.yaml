entries:
  - {run: hugegraph/lost-append, reuse: true, repeat: 2}    # the second must not see the first's members
  - {run: hugegraph/resent-ddl, reuse: true}
  - {run: hugegraph/lost-append, reuse: true, name: after-a-stall}
  - {run: hugegraph/failed-write-visible, reuse: true}       # a cut may leave its mark
  - {run: hugegraph/lost-append, reuse: true, name: other-settings, set: cluster.servers=3}
  - {run: hugegraph/lost-append, name: not-asked, set: cluster.servers=3}
