about: With pipelined writes, a primary loses a committed transaction in a restart, if a flush came between its prepare and its commit.
system: rocksdb
# A prepare pins its WAL through a callback, which the pipelined write path does
# not call. So the flush deletes the only copy of the transaction on disk.
cluster:
  secondaries: 0
  options:
    enable_pipelined_write: true
steps:
  - prepare primary k
  - prepare primary i name=late
  - put primary j
  - flush primary
  - commit primary
  - get primary k
  - reopen primary
  - get primary k
  - commit primary name=late    # one that is still prepared is gone too
checks:
  linearizable: true
known:
  - releases: ">= 8.11.4"
    finds: [not-linearizable, wrong-outcome]
    needs: [options.enable_pipelined_write=true, prepare primary]
    roles: [primary]
    messages: [is not prepared]
