# In this folder, with g++ and RocksDB's headers:
#
#   go build -o bin/driver ./driver
#   g++ -std=c++17 service.cc -o bin/service -lrocksdb -pthread
#   stalemate run power-cuts.yaml --vary 'cluster.sync=[true, false]'
name: service
build: "{here}/bin/service"
settings:
  sync: true
roles:
  store:
    ports: [client]
    command: ["{build}", "{host}", "{port}", "{data}", "{setting.sync}"]
client:
  driver: ["{here}/bin/driver"]
  verbs: [put, get]
