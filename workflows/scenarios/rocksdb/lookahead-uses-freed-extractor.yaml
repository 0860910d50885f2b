about: A skip list with a lookahead goes on using its prefix extractor after SetOptions has replaced and freed it.
# The use after free is in SkipListRep::LookaheadIterator::Next. Its cause is that of prefix-change-frees-extractor.
system: rocksdb
cluster:
  secondaries: 0
  options: {memtable_factory: "skip_list:4"}
steps:
  - put primary key0
  - repeat: 20
    steps:
      - set-options primary options=prefix_extractor=capped:3
      - put primary key{i}
      - flush primary          # the new memtable takes the extractor
      - set-options primary options=prefix_extractor=fixed:2
      - compact primary force=true    # the old SST was its last owner
      - batch primary key{0..9}
      - flush primary
checks:
  staleness: 0s
known:
  - releases: ">= 6.29.5"
    finds: [crash, wrong-outcome]
    needs: [options.memtable_factory, options.prefix_extractor, set-options primary]
    roles: [primary]
    messages: [segmentation fault, exit status 2, ended as unknown]
    sometimes: true
