about: A flush with nothing new to write never returns.
system: memory
steps:
  - put primary k
  - flush primary
  - flush primary
known:
  - releases: "2.4.0"
    finds: [wrong-outcome]
