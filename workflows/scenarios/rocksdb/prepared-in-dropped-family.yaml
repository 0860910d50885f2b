about: If a transaction is still prepared in a dropped column family, a primary crashes as it opens, or commits the write to another family.
system: rocksdb
cluster:
  secondaries: 0
steps:
  - prepare primary a:k
  - drop-family primary a
  - restart primary
  - commit primary expect=any   # it may fail, or do nothing
  - scan primary                # but no other family may get the key
known:
  - releases: "> 9.4.0"
    finds: [crash, wrong-outcome]
    roles: [primary]
    messages: [exit status 2, open on primary, the node is not running]
    needs: [drop-family primary, prepare primary]
  - releases: ">= 8.11.4, <= 9.4.0"    # the write lands in the default family
    finds: [phantom-read]
    roles: [primary]
