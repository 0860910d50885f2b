about: Three members stay linearizable, cas included, through kills, pauses and power cuts.
system: etcd
steps:
  - start register rate=100/s keys=3 write=member timeout=300ms
  - start cas rate=100/s write=member timeout=300ms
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
checks:
  linearizable: true
