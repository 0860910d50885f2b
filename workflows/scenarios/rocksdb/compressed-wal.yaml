about: A compressed WAL cannot be read back if a large record follows a block with no room for its header.
system: rocksdb
cluster:
  secondaries: 0
  options: {wal_compression: kZSTD}
steps:
  - repeat: 12
    steps:
      - put primary a value-size={i*6+32670} random=true   # in one round, this leaves under 7 bytes of the 32 KiB block
      - put primary b value-size=100KB random=true
      - reopen primary
      - get primary b
checks:
  staleness: catch-up
known:
  - releases: "< 7.10.2"
    finds: [wrong-outcome]
    needs: [options.wal_compression=kZSTD]
    link: https://github.com/facebook/rocksdb/pull/11198
