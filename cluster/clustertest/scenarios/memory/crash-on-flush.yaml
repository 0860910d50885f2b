about: The primary crashes as it flushes the delete of a flushed key.
system: memory
steps:
  - put primary k
  - flush primary
  - delete primary k
  - flush primary
known:
  - releases: "2.3.0"
    finds: [crash, wrong-outcome]
