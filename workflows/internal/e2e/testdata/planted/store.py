"""store.py HOST PORT DATA WAY BUG [PRIMARY]: a store behind PUT, GET and DELETE /KEY.

WAY is one of three sound ways to store. BUG is "none", or a mistake that the code below names.
With PRIMARY, the node is a replica that copies that store a few times a second.
"""
import http.server
import itertools
import json
import os
import signal
import sys
import threading
import time
import urllib.request

host, port, data, way, bug = sys.argv[1:6]
primary = sys.argv[6] if len(sys.argv) > 6 else None
restarted = bool(os.listdir(data))


def sync(file):
    file.flush()
    if bug != "no-sync":
        os.fsync(file.fileno())


def sync_folder():
    if bug != "no-folder-sync":
        folder = os.open(data, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def replace(name, text):
    with open(os.path.join(data, ".new"), "w") as file:
        file.write(text)
        if bug != "renames-before-sync":
            sync(file)
    os.rename(file.name, os.path.join(data, name))
    sync_folder()


class Log:
    """Appends each write to one file, and replays that at the start."""

    def __init__(self):
        self.file = open(os.path.join(data, "log"), "a+")
        self.file.seek(0)
        records = [line for line in self.file if line.endswith("\n")]
        self.file.truncate(sum(map(len, records)))
        if bug == "drops-last-record":
            records = records[:-1]
        elif bug == "replays-backwards":
            records.reverse()
        self.values = dict(map(json.loads, records))
        sync_folder()

    def store(self, key, value):
        if bug == "syncs-one-behind":
            sync(self.file)
        self.file.write(json.dumps([key, value]) + "\n")
        self.file.flush()
        if bug != "syncs-one-behind":
            sync(self.file)


class Snapshot:
    """Writes all values to a new file, and renames that over the old one."""

    def __init__(self):
        self.values = {}
        if "all" in os.listdir(data):  # os.path.exists would take a failed stat for a missing file
            self.values = json.load(open(os.path.join(data, "all")))

    def store(self, key, value):
        replace("all", json.dumps({**self.values, key: value}))


class Files:
    """Keeps each value in a file of its own."""

    def __init__(self):
        self.values = {name: open(os.path.join(data, name)).read() for name in os.listdir(data) if name != ".new"}

    def store(self, key, value):
        name = key[:2] if bug == "short-names" else key
        if value is not None:
            replace(name, value)
            return
        if name in os.listdir(data):
            os.unlink(os.path.join(data, name))
        if bug != "unsynced-delete":
            sync_folder()


disk = {"log": Log, "snapshot": Snapshot, "files": Files}[way]()
lock, reads, copied = threading.Lock(), itertools.count(1), threading.Event()
stamps = {}


def write(key, value):
    if bug == "read-only-after-restart" and restarted:
        return 503, "read only"
    if bug == "ignores-writes-after-restart" and restarted:
        return 200, ""
    if bug == "latest-stamp-wins":
        if time.time() < stamps.get(key, 0):
            return 200, ""
        stamps[key] = time.time()
    disk.store(key, value[:4096] if bug == "cuts-long-values" and value else value)
    disk.values[key] = value
    return 200, ""


def read(key):
    count = next(reads)
    if bug == "unreadable-after-restart" and restarted and key == "k7":
        return 500, "cannot read"
    if bug == "rare-bad-checksum" and count == 20:
        return 500, "checksum mismatch"
    if bug == "rare-error" and count == 5:
        return 500, "out of handles"
    if key == "":
        return 200, json.dumps(disk.values)
    if bug == "rare-hang" and count == 5:
        lock.release()
        threading.Event().wait()
    value = disk.values.get(key)
    return (404, "") if value is None else (200, value)


def follow():
    while not (bug == "replica-stops" and copied.is_set()):
        try:
            disk.values = json.load(urllib.request.urlopen(f"http://{primary}/"))
            copied.set()
        except (OSError, ValueError, http.client.HTTPException):
            if bug == "replica-gives-up" and copied.is_set():
                return
        time.sleep(0.1)


def shut_down(*_):
    if bug == "shutdown-erases":
        open(os.path.join(data, "log"), "w").close()
    os._exit(0)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        with lock:
            if self.command == "GET":
                status, text = read(self.path[1:])
            else:
                status, text = write(self.path[1:], body if self.command == "PUT" else None)
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


if bug == "starts-once" and restarted:
    sys.exit("the data folder is locked")
if primary:
    threading.Thread(target=follow, daemon=True).start()
    copied.wait()  # a replica keeps nothing, so until then it would serve an empty store
signal.signal(signal.SIGTERM, shut_down)
http.server.ThreadingHTTPServer.request_queue_size = 128
http.server.ThreadingHTTPServer((host, int(port)), Handler).serve_forever()
