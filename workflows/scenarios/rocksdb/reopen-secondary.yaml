about: "The control for stale-after-flush: a secondary that reopens in place of each catch-up is never stale."
system: rocksdb
steps:
  - put primary k
  - reopen secondary-0
  - put primary k
  - flush primary
  - reopen secondary-0
  - get secondary-0 k
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
