about: After the new release has compacted a range delete, the old one opens the database and has every write.
system: rocksdb
cluster:
  secondaries: 0
  upgrade-from: 8.11.4
  options:    # many small files, in levels that a few keys can fill
    target_file_size_base: 1024
    level_compaction_dynamic_level_bytes: false
    disable_auto_compactions: true
    block_based_table_factory.block_size: 512
    compression: kNoCompression
steps:
  - shutdown primary
  - restart primary release=new
  - repeat: 3    # each file goes to the level above the last
    steps:
      - ingest primary {each-family}probe-1 {each-family}probe-9
  - put primary {each-family}probe-{3..7} value-size=2KB
  - snapshot primary s    # it keeps the keys under the range delete
  - delete-range primary {each-family}probe-2 {each-family}probe-8
  - flush primary
  - compact primary    # one compaction cuts the range at the ends of files, and the next records those ends
  - scan primary {each-family}probe-
  - shutdown primary
  - restart primary release=old
  - scan primary {each-family}probe-
checks:
  staleness: catch-up
known:
  - releases: "8.11.4"     # the old release; from 9.1 on, a MANIFEST may name a type of key that it does not know
    finds: [wrong-outcome]
    roles: [primary]
    messages: [new-file4, format_version]
    sometimes: true        # it depends on the new release too
    link: https://github.com/facebook/rocksdb/issues/13518
