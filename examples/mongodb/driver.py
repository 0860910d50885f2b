"""Performs stalemate's operations on one member. It never looks for the leader, and never retries."""
import json
import os
import sys
import threading

import wire

W = int(os.environ["W"]) if os.environ["W"].isdigit() else os.environ["W"]
# NotWritablePrimary, NotPrimaryNoSecondaryOk and NotPrimaryOrSecondary. A member that steps down
# in the middle of a write gives other codes, and that write may yet take effect.
NOT_LEADER = {10107, 13435, 13436}
DUPLICATE_KEY = 11000
printing = threading.Lock()


def command_for(request):
    op, query, limit = request["op"], {"_id": request.get("key")}, request["timeout_ms"]
    if op == "leads":
        return {"isMaster": 1}
    if op == "get":
        return {"find": "kv", "filter": query, "readConcern": {"level": "linearizable"}, "maxTimeMS": limit}
    if op == "cas":
        query["value"] = request["from"]
    # A deposed leader acknowledges a write that changes nothing without asking the others. So
    # each write changes the version, and a delete writes null.
    change = {"$push": {"members": request["value"]}} if op == "append" else {"$set": {"value": request.get("value")}}
    update = {"q": query, "u": {**change, "$inc": {"version": 1}}, "upsert": request.get("from") is None}
    return {"update": "kv", "updates": [update], "writeConcern": {"w": W, "j": True, "wtimeout": limit}}


def perform(request):
    try:
        connection = wire.connect(request["address"], request["timeout_ms"] / 1000)
    except OSError as error:
        return {"outcome": "fail", "error": str(error)}  # nothing was sent
    try:
        reply = wire.send(connection, "test", command_for(request))
    except OSError as error:
        return {"outcome": "unknown", "error": str(error)}
    if not reply["ok"]:
        refused = reply["code"] in NOT_LEADER and "writeConcernError" not in reply
        return {"outcome": "refused" if refused else "unknown", "error": reply["errmsg"]}
    if request["op"] == "leads":
        return {"outcome": "ok", "value": reply["ismaster"]}
    if request["op"] == "get":
        found = (reply["cursor"]["firstBatch"] or [{}])[0]
        return {"outcome": "ok", "value": found.get("value"), "members": found.get("members")}
    error = reply.get("writeErrors", [reply.get("writeConcernError")])[0]
    if request["op"] == "cas" and (error["code"] == DUPLICATE_KEY if error else reply["n"] == 0):
        return {"outcome": "fail", "error": "the key holds another value"}
    return {"outcome": "unknown", "error": error["errmsg"]} if error else {"outcome": "ok"}


def answer(request):
    reply = {"id": request["id"], **perform(request)}
    with printing:
        print(json.dumps(reply), flush=True)


for line in sys.stdin:
    threading.Thread(target=answer, args=[json.loads(line)]).start()
