about: Each planted bug must be caught by a scenario that does not look for it, and each sound way to store must pass.
entries:
  - {run: [power-cut.yaml, shutdown.yaml], name: log, set: [cluster.way=log]}
  - {run: [power-cut.yaml, shutdown.yaml], name: snapshot, set: [cluster.way=snapshot]}
  - {run: [power-cut.yaml, shutdown.yaml], name: files, set: [cluster.way=files]}
  - {run: [load.yaml, clocks.yaml, replica.yaml, replica-restart.yaml], name: log}

  - {run: power-cut.yaml, name: no-sync, set: [cluster.bug=no-sync], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: syncs-one-behind, set: [cluster.bug=syncs-one-behind], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: drops-last-record, set: [cluster.bug=drops-last-record], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: replays-backwards, set: [cluster.bug=replays-backwards], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: cuts-long-values, set: [cluster.bug=cuts-long-values], expect: violated, finds: [phantom-read]}
  - {run: power-cut.yaml, name: no-folder-sync, set: [cluster.way=snapshot, cluster.bug=no-folder-sync], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: renames-before-sync, set: [cluster.way=snapshot, cluster.bug=renames-before-sync], expect: violated, finds: [wrong-outcome]}
  - {run: power-cut.yaml, name: unsynced-delete, set: [cluster.way=files, cluster.bug=unsynced-delete], expect: violated, finds: [stale-read]}
  - {run: power-cut.yaml, name: short-names, set: [cluster.way=files, cluster.bug=short-names], expect: violated, finds: [stale-read]}
  - {run: shutdown.yaml, name: shutdown-erases, set: [cluster.bug=shutdown-erases], expect: violated, finds: [stale-read]}
  - {run: shutdown.yaml, name: starts-once, set: [cluster.bug=starts-once], expect: violated, finds: [wrong-outcome]}
  - {run: shutdown.yaml, name: read-only-after-restart, set: [cluster.bug=read-only-after-restart], expect: violated, finds: [wrong-outcome]}
  - {run: shutdown.yaml, name: ignores-writes-after-restart, set: [cluster.bug=ignores-writes-after-restart], expect: violated, finds: [stale-read]}
  - {run: shutdown.yaml, name: unreadable-after-restart, set: [cluster.bug=unreadable-after-restart], expect: violated, finds: [wrong-outcome]}
  - {run: load.yaml, name: rare-bad-checksum, set: [cluster.bug=rare-bad-checksum], expect: violated, finds: [damaged-data]}
  - {run: load.yaml, name: rare-hang, set: [cluster.bug=rare-hang], expect: violated, finds: [hung-operation]}
  - {run: clocks.yaml, name: latest-stamp-wins, set: [cluster.bug=latest-stamp-wins], expect: violated, finds: [stale-read]}
  - {run: replica.yaml, name: replica-stops, set: [cluster.bug=replica-stops], expect: violated, finds: [stale-read]}
  - {run: replica-restart.yaml, name: replica-gives-up, set: [cluster.bug=replica-gives-up], expect: violated, finds: [stale-read]}
