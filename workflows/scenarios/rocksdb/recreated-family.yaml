about: A secondary crashes in its first catch-up if, before it opened, a column family was dropped and another made under the same name.
system: rocksdb
# The open replays the MANIFEST, and notes the first family as changed. The drop
# frees it, and the next catch-up reads it. What the freed memory holds by then
# decides whether that crashes, so it gets many tries.
steps:
  - put primary k
  - create-family primary late
  - drop-family primary late
  - create-family primary late
  - repeat: 20
    steps:
      - reopen secondary-0
      - get secondary-0 k
      - catch-up secondary-0
checks:
  staleness: catch-up
known:
  - releases: ">= 6.29.5"
    finds: [crash, wrong-outcome]
    roles: [secondary]
    messages: [exit status 2, ended as unknown]
    sometimes: true
