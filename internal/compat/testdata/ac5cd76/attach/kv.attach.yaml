system: kv
nodes:
  store-0: {address: "127.0.0.1:28731"}
faults:
  pause:
    inject: [touch, "{node}.paused"]
    prove: [test, -e, "{node}.paused"]
    undo: [rm, -f, "{node}.paused"]
