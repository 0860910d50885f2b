about: A Server that has not heard of a new index writes a vertex without indexing it. No Server ever finds it by that index.
# GraphIndexTransaction writes only the indexes that the Server's cached label lists. The schema
# lease would end this 12 s after the DDL, and not before.
system: hugegraph
cluster:
  pds: 1
  servers: 2
steps:
  - put server-1 typed:person.early     # now the label is in server-1's cache
  - create-index server-0 person secondary timeout=2m
  - create-index server-0 person range timeout=2m
  - sleep 13s
  - put server-1 typed:person.late
  - reload server-1                     # the schema is right again, and the damage stays
  - get server typed:person.late
  - get server typed:person.early via=secondary
  - get server typed:person.late via=secondary
  - scan server typed:person. via=range
checks:
  lost-reads: true
known:
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    needs: [create-index server, via=secondary]
    link: https://github.com/apache/hugegraph/issues/3235
  - releases: "1.5.0 || 1.7.0"
    finds: [lost-read]
    roles: [server]
    needs: [create-index server, via=range]
    link: https://github.com/apache/hugegraph/issues/3235
