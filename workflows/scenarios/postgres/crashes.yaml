about: Serializable transactions stay so, and none that committed is lost, through kills and power cuts.
system: postgres
steps:
  - start list-append rate=200/s workers=8
  - repeat: 2
    steps:
      - sleep 1s
      - kill primary-0
      - restart primary-0
      - sleep 1s
      - power-cut primary-0 keep=random
      - restart primary-0
      - sleep 500ms
      - power-cut standby-0
      - restart standby-0
  - sleep 1s
checks:
  isolation: serializable
