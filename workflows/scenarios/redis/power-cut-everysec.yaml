about: With appendfsync everysec, a power cut loses the latest acknowledged writes.
system: redis
cluster:
  replica: 0
  appendfsync: everysec
steps:
  - repeat: 3                   # a cut may come just after a sync
    steps:
      - put primary-0 a{i}
      - put primary-0 b{i}
      - put primary-0 c{i}
      - power-cut primary-0
      - restart primary-0
      - get primary-0 a{i}
      - get primary-0 b{i}
      - get primary-0 c{i}
checks:
  staleness: 0s
known:
  - releases: ">= 3.0"          # by design
    finds: [stale-read]
    link: https://redis.io/docs/latest/operate/oss_and_stack/management/persistence/
