# How to run a system and talk to it. Like a Makefile, this file runs programs.
# Every field: https://github.com/stalemate-dev/stalemate/blob/main/docs/reference/system-files.md
name: kv
build: "{here}/server.py"       # the program under test; --build and --against name others
roles:
  store:                        # its nodes are store-0, store-1, ...
    count: 1
    ports: [client]
    command: [python3, "{build}", "{host}", "{port.client}", "{data}"]
client:
  driver: [python3, "{here}/driver.py"]
  verbs: [put, get, delete]
