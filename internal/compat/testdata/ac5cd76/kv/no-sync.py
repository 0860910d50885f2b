"""A small durable store, to replace with your own: server.py HOST PORT FOLDER.

It takes one JSON request a line, and logs each write before it answers.
"""
import json
import os
import socketserver
import sys
import threading

host, port, folder = sys.argv[1:]
values, lock = {}, threading.Lock()

log = open(os.path.join(folder, "log"), "ab+")
os.fsync(os.open(folder, os.O_RDONLY))  # makes the log's name durable
log.seek(0)
whole, newline, _ = log.read().rpartition(b"\n")
log.truncate(len(whole + newline))  # a power cut can tear the last line
os.fsync(log.fileno())  # what is served from now on must be durable
values.update(json.loads(line) for line in whole.splitlines())


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            request = json.loads(line)
            key = request["key"]
            with lock:
                if request["op"] != "get":
                    log.write(json.dumps([key, request.get("value")]).encode() + b"\n")
                    log.flush()
                    values[key] = request.get("value")
                reply = {"value": values.get(key)}
            self.wfile.write(json.dumps(reply).encode() + b"\n")


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    request_queue_size = 128


Server((host, int(port)), Handler).serve_forever()
