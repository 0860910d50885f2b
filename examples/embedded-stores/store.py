"""store.py HOST PORT DATA ENGINE SYNC: serves PUT and GET /KEY from an embedded store.

ENGINE is lmdb, lmdb-writemap, sqlite or sqlite-wal. With SYNC "false" the store does not sync.
LMDB needs its shared library; on Debian and Ubuntu that is the package liblmdb0.
"""
import ctypes
import http.server
import os
import sqlite3
import sys
import threading


class SQLite:
    def __init__(self, folder, wal, sync):
        self.db = sqlite3.connect(folder + "/db", isolation_level=None, check_same_thread=False)
        # FULL, the default, does not sync the folder after a commit removes its rollback journal.
        self.db.execute("PRAGMA synchronous = " + ("EXTRA" if sync else "OFF"))
        self.db.execute("PRAGMA journal_mode = " + ("WAL" if wal else "DELETE"))
        self.db.execute("CREATE TABLE IF NOT EXISTS kv (k BLOB PRIMARY KEY, v BLOB)")

    def put(self, key, value):
        self.db.execute("REPLACE INTO kv VALUES (?, ?)", (key, value))

    def get(self, key):
        rows = self.db.execute("SELECT v FROM kv WHERE k = ?", (key,)).fetchall()
        return rows[0][0] if rows else None


class LMDB:
    NOSYNC, RDONLY, WRITEMAP, NOTLS, NOTFOUND = 0x10000, 0x20000, 0x80000, 0x200000, -30798

    class Bytes(ctypes.Structure):
        _fields_ = [("size", ctypes.c_size_t), ("data", ctypes.POINTER(ctypes.c_char))]

    def __init__(self, folder, writemap, sync):
        self.library, self.env, self.db = ctypes.CDLL("liblmdb.so.0"), ctypes.c_void_p(), ctypes.c_uint()
        flags = self.NOTLS | (self.WRITEMAP if writemap else 0) | (0 if sync else self.NOSYNC)
        self.call("env_create", ctypes.byref(self.env))
        self.call("env_set_mapsize", self.env, ctypes.c_size_t(1 << 36))
        self.call("env_open", self.env, folder.encode(), flags, 0o600)
        txn = self.begin(0)
        self.call("dbi_open", txn, None, 0, ctypes.byref(self.db))
        self.call("txn_commit", txn)
        # LMDB syncs neither a new database nor its name.
        self.call("env_sync", self.env, 1)
        os.fsync(os.open(folder, os.O_RDONLY))

    def call(self, name, *args):
        status = getattr(self.library, "mdb_" + name)(*args)
        if status not in (0, self.NOTFOUND):
            raise OSError(f"mdb_{name} returned {status}")
        return status == 0

    def begin(self, flags):
        txn = ctypes.c_void_p()
        self.call("txn_begin", self.env, None, flags, ctypes.byref(txn))
        return txn

    def wrap(self, data):
        return ctypes.byref(self.Bytes(len(data), ctypes.create_string_buffer(data)))

    def put(self, key, value):
        txn = self.begin(0)
        self.call("put", txn, self.db, self.wrap(key), self.wrap(value), 0)
        self.call("txn_commit", txn)

    def get(self, key):
        txn, found = self.begin(self.RDONLY), self.Bytes()
        value = found.data[:found.size] if self.call("get", txn, self.db, self.wrap(key), ctypes.byref(found)) else None
        self.library.mdb_txn_abort(txn)
        return value


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_PUT(self):
        self.use(store.put, self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(200, b"")

    def do_GET(self):
        value = self.use(store.get)
        self.reply(404 if value is None else 200, value or b"")

    def use(self, method, *args):
        with lock:
            try:
                return method(self.path.encode(), *args)
            except (OSError, sqlite3.Error) as error:
                print("fatal:", error, flush=True)
                os._exit(1)

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


host, port, data, engine, syncs = sys.argv[1:]
name, _, variant = engine.partition("-")
store, lock = {"lmdb": LMDB, "sqlite": SQLite}[name](data, bool(variant), syncs == "true"), threading.Lock()
http.server.ThreadingHTTPServer.request_queue_size = 128
http.server.ThreadingHTTPServer((host, int(port)), Handler).serve_forever()
