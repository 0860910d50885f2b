about: Three members stay linearizable, cas included, through kills, pauses and power cuts.
system: etcd
steps:
  - start register rate=50/s keys=3 write=member timeout=1s
  - start cas rate=50/s write=member timeout=1s
  - sleep 300ms
  - kill leader as=killed
  - sleep 1s
  - restart killed
  - pause leader as=paused
  - sleep 1500ms
  - resume paused
  - sleep 300ms
  - power-cut member keep=random
  - restart member
  - sleep 500ms
  - stop
  - get member k0
  - get leader k0               # so that the run does not end in an election
checks:
  linearizable: true
  leaderless: 30s
