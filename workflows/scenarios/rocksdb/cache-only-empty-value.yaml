about: A cache-only get of a key whose SST is not open returns an empty value, and no error.
system: rocksdb
cluster:
  secondaries: 0
  options: {max_open_files: 20, disable_auto_compactions: true}
steps:
  - repeat: 30
    steps:
      - put primary k{i:2}
      - flush primary
  - reopen primary
  - get primary k{01..30} cache-only=true
  - get primary k01
checks:
  staleness: catch-up
known:
  - releases: "< 9.1.0"
    finds: [phantom-read]
    needs: [options.max_open_files, cache-only=true]
    link: https://github.com/facebook/rocksdb/pull/12443
