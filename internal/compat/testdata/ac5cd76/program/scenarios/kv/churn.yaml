about: Keys are written, read and deleted, and every read must be fresh.
system: kv
steps:
  - repeat: 5
    steps:
      - put store a{i}
      - put store b{i}
      - get store a{i}
      - delete store a{i}
      - get store b{i}
      - get store a{i}
checks:
  linearizable: true
