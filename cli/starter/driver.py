"""Performs stalemate's operations: a JSON request a line in, a JSON reply a line out.

The protocol: https://github.com/stalemate-dev/stalemate/blob/main/docs/reference/system-files.md#drivers
"""
import json
import socket
import sys
import threading

printing = threading.Lock()


def perform(request):
    host, port = request["address"].rsplit(":", 1)
    try:
        connection = socket.create_connection((host, int(port)), request["timeout_ms"] / 1000)
    except OSError as error:
        return {"outcome": "fail", "error": str(error)}  # nothing was sent, so it had no effect
    try:
        with connection:
            sent = {field: request.get(field) for field in ("op", "key", "value")}
            connection.sendall(json.dumps(sent).encode() + b"\n")
            return {"outcome": "ok", "value": json.loads(connection.makefile("rb").readline())["value"]}
    except (OSError, ValueError) as error:
        return {"outcome": "unknown", "error": str(error)}  # it may have taken effect; never retry


def answer(request):
    reply = {"id": request["id"], **perform(request)}
    with printing:
        print(json.dumps(reply), flush=True)


for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)]).start()
