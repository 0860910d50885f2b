format: 1
name: rocksdb/missing-current
about: A catch-up that cannot read CURRENT must fail, not succeed having read nothing.
system: rocksdb
release: 10.2.1
seed: 1
steps:
  - put primary a
  - catch-up secondary-0
  - get secondary-0 a
  - put primary b
  - flush primary
  - hide primary CURRENT
  - catch-up secondary-0 expect=fail
  - get secondary-0 a
checks:
  staleness: catch-up
  lost-reads: true
known:
  - releases: "< 10.4.2"
    finds:
      - wrong-outcome
    roles:
      - secondary
    messages:
      - ended as ok, not fail
