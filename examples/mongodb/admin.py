"""Forms and changes the replica set: admin.py ADDRESS ACTION [WORD...]. stalemate limits its time."""
import sys
import time

import wire

address, action, *words = sys.argv[1:]
PRIMARY, SECONDARY = 1, 2
# These say that the last change has not reached most members, or that a new leader is not yet ready.
TOO_SOON = {109, 103, 308, 10107}


def run(command, database="admin"):
    while (reply := wire.send(wire.connect(address, None), database, command)).get("code") in TOO_SOON:
        time.sleep(0.05)
    return reply if reply["ok"] else sys.exit(reply["errmsg"])


def await_members(wanted):
    """A member that is still copying the data can neither be elected nor count towards a majority."""
    while not all(m["state"] in (PRIMARY, SECONDARY) for m in run({"replSetGetStatus": 1})["members"] if m["name"] in wanted):
        time.sleep(0.05)


def reconfigure(change):
    config = run({"replSetGetConfig": 1})["config"]
    run({"replSetReconfig": {**config, "version": config["version"] + 1, "members": change(config["members"])}})


if action == "initiate":
    hosts = words[0].split(",")
    settings = {"electionTimeoutMillis": int(words[1]), "heartbeatIntervalMillis": 200}
    run({"replSetInitiate": {"_id": "rs", "members": [{"_id": i, "host": host} for i, host in enumerate(hosts)], "settings": settings}})
    await_members(hosts)
    while "primary" not in (status := run({"isMaster": 1})):
        wire.send(wire.connect(address, None), "admin", {"replSetStepUp": 1})  # sooner than an election would come
        time.sleep(0.05)
    address = status["primary"]
    run({"create": "kv", "writeConcern": {"w": len(hosts)}}, "test")
elif action == "add":
    reconfigure(lambda members: members + [{"_id": max(m["_id"] for m in members) + 1, "host": words[0]}])
    await_members(words)
elif action == "remove":
    reconfigure(lambda members: [m for m in members if m["host"] != words[0]])
elif action == "lag":
    run({"configureFailPoint": "stopReplProducer", "mode": words[0]})
elif action == "lags":
    sys.exit(run({"getParameter": 1, "failpoint.stopReplProducer": 1})["failpoint.stopReplProducer"]["mode"] == 0)
else:
    sys.exit("unknown action " + action)
