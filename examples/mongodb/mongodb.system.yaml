# A MongoDB replica set: its members elect a leader, and the others refuse clients.
# With no mongod in PATH, add --release 8.0.23, and micromamba fetches that.
name: mongodb
build: mongod
version: ["{build}", --version]
conda-forge: mongodb
install: "add --release 8.0.23 to fetch it from conda-forge"

settings:
  w: majority                   # with 1, the leader acknowledges a write that only it has
  election-ms: 2000             # how long the members do without a leader before they elect one

roles:
  member:
    count: 3
    ports: [client]
    peers:
      # The members share one configuration, so all must be told the same addresses.
      all: {direct: true}
    command: ["{build}", --replSet=rs, "--bind_ip={host}", "--port={port}", "--dbpath={data}", --nounixsocket, --quiet,
              --oplogSize=64, --wiredTigerCacheSizeGB=0.25, "--wiredTigerEngineConfigString=log=(file_max=2MB,prealloc=false)",
              --setParameter=diagnosticDataCollectionEnabled=false, --setParameter=shutdownTimeoutMillisForSignaledShutdown=100,
              --setParameter=enableTestCommands=1]
    bootstrap: [python3, "{here}/admin.py", "{address}", initiate, "{peers.all}", "{setting.election-ms}"]
    leader: {driver: leads, equals: "true"}
    leader-only: [put, get, delete, cas, append]
    join:
      after: [python3, "{here}/admin.py", "{leader.address}", add, "{address}"]
    leave: [python3, "{here}/admin.py", "{leader.address}", remove, "{address}"]

faults:
  lag:                          # the member fetches no more of the leader's log, but still votes
    inject: [python3, "{here}/admin.py", "{address}", lag, alwaysOn]
    prove: [python3, "{here}/admin.py", "{address}", lags]
    undo: [python3, "{here}/admin.py", "{address}", lag, "off"]

client:
  driver: [python3, "{here}/driver.py"]
  env: {W: "{setting.w}", PYTHONDONTWRITEBYTECODE: 1}
  verbs: [put, get, delete, cas, append]
