about: A Server that has not heard of a unique index accepts a value that another Server turns down as a duplicate.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - create server-1 unique:user.early   # now the label is in server-1's cache
  - create-index server-0 user unique timeout=2m
  - sleep 13s
  - create server-0 unique:user.ann
  - create server-0 unique:user.ann expect=fail
  - create server-1 unique:user.ann expect=any
checks:
  lost-updates: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [duplicate-create]
    roles: [server]
    link: https://github.com/apache/hugegraph/issues/3235
