about: A memtable goes on using its prefix extractor after SetOptions has replaced and freed it.
# The use after free is in MemTable::Add.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_prefix_bloom_size_ratio: 0.1}
steps:
  - put primary key0
  - get primary key0
  - repeat: 20
    steps:
      - set-options primary options=prefix_extractor=capped:3
      - put primary key{i}
      - flush primary          # the new memtable takes the extractor
      - set-options primary options=prefix_extractor=fixed:2
      - compact primary force=true    # the old SST was its last owner
      - put primary key{i}
      - get primary key{i}
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [crash, wrong-outcome]
    needs: [options.memtable_prefix_bloom_size_ratio, options.prefix_extractor, set-options primary]
    roles: [primary]
    messages: [exit status 2, ended as unknown]
    sometimes: true
