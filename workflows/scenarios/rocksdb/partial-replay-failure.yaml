about: A batch that fails midway on the secondary alone must not cost it what it had applied or served.
system: rocksdb
cluster:
  # A merge with PutOperator is a put. The secondary lacks the operator for b,
  # so it replays the a half of the batch and fails on the b half.
  families:
    a: {merge_operator: PutOperator}
  nodes:
    primary:
      families:
        b: {merge_operator: PutOperator}
steps:
  - batch primary a:old b:old
  - catch-up secondary-0
  - scan secondary-0
  - flush primary a
  - batch primary a:x b:y merge=true
  - catch-up secondary-0 expect=any
  - scan secondary-0
  - flush primary b
  - catch-up secondary-0 expect=any
  - catch-up secondary-0 expect=any
  - get secondary-0 a:old
  - get secondary-0 a:x
  - get secondary-0 b:old
  - scan secondary-0
checks:
  staleness: catch-up
  lost-reads: true
  views-agree: true
