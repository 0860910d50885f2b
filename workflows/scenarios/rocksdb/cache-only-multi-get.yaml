about: A cache-only MultiGet returns an empty value, and no error, for a key whose block is not in the cache.
# BlockBasedTable::MultiGet notes that the key may exist, but does not return Incomplete.
system: rocksdb
cluster:
  secondaries: 0
  options: {allow_mmap_reads: true}    # so that no block is in the cache
steps:
  - put primary k
  - flush primary
  - multi-get primary k cache-only=true
  - get primary k
checks:
  staleness: 0s
known:
  - releases: ">= 9.1.0, < 11.12.0"
    finds: [phantom-read]
    needs: [multi-get, cache-only=true]
