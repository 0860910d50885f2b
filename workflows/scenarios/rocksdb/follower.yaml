about: A follower serves each flushed write within its refresh period, through a compaction and a primary restart.
system: rocksdb
cluster:
  secondaries: 0
  followers: 1
steps:
  - put primary k
  - flush primary
  - await follower-0 k
  - batch primary k other
  - flush primary
  - compact primary
  - await follower-0 k
  - restart primary
  - put primary k
  - delete primary other
  - flush primary
  - sleep 1500ms            # from here on the follower owes every write
  - get follower-0 k
  - scan follower-0
  - get follower-0 k
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
  monotonic: true
