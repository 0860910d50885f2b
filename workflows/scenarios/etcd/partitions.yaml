about: Three members stay linearizable, cas included, while the leader and then a follower is cut off.
system: etcd
steps:
  - start register rate=50/s keys=3 write=member timeout=1s
  - start cas rate=50/s write=member timeout=1s
  - sleep 300ms
  - partition leader as=deposed
  - sleep 2s
  - rejoin deposed
  - sleep 1s
  - partition follower as=alone
  - sleep 1s
  - rejoin alone
  - sleep 1s
  - stop
  - get leader k0
checks:
  linearizable: true
