system: hugegraph
release: 1.5.0
graph: hugegraph
nodes:
  server-0: {address: "127.0.0.1:28732"}
  server-1: {address: "127.0.0.1:28733"}
tls: {server-name: localhost}
credentials: {user-env: GRAPH_USER, password-env: GRAPH_PASSWORD}
