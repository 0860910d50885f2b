"""journal.py HOST PORT DATA HABIT: a journal behind PUT and GET /KEY, with one habit that only a disk fault shows."""
import ctypes
import os
import socket
import sys

host, port, folder, habit = sys.argv[1:]
if habit == "writes-elsewhere":
    with open("pid", "w") as pid:
        pid.write(str(os.getpid()))
    folder = os.path.dirname(folder)
if habit == "hides":
    ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE
journal = os.open(folder + "/journal", os.O_RDWR | os.O_CREAT | os.O_APPEND)
whole = os.read(journal, 1 << 20).partition(b"\0")[0].rpartition(b"\n")
os.ftruncate(journal, len(whole[0] + whole[1]))
values = dict(line.split(b" ", 1) for line in whole[0].splitlines())
if habit != "skips-folder-sync":
    os.fsync(os.open(folder, os.O_RDONLY))


def put(key, value):
    if habit == "needs-io-uring" and ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) < 0:
        sys.exit("no ring")
    os.write(journal, key + b" " + value + b"\n")
    try:
        os.fsync(journal)
    except OSError:
        if habit != "syncs-again":
            raise
        os.fsync(journal)
    values[key] = value


for client, _ in iter(socket.create_server((host, int(port))).accept, None):
    with client, client.makefile("rb") as request:
        words = request.readline().split()
        length = 0
        while (header := request.readline().lower()).strip():
            length = int(header.split()[1]) if header.startswith(b"content-length") else length
        if not words:
            continue
        if words[0] == b"PUT":
            put(words[1], request.read(length))
        body = values.get(words[1])
        status = b"404 Absent" if body is None else b"200 OK"
        client.sendall(b"HTTP/1.0 %s\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body or b""), body or b""))
