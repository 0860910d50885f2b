about: Three members stay linearizable, cas included, while the leader and then a follower is cut off.
system: etcd
steps:
  - start register rate=100/s keys=3 write=member timeout=300ms
  - start cas rate=100/s write=member timeout=300ms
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
