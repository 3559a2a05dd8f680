"""An agent that runs each prompt as Python, and so tries whatever a test wants."""

import json
import os
import sys

heard = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    heard.append(json.loads(sys.stdin.readline() or sys.exit()))
    return heard[-1]


def ask(method, **params):
    send(id="q", method=method, params={"sessionId": "s", **params})
    return receive()


def say(value):
    content = {"type": "text", "text": json.dumps(value)}
    update = {"sessionUpdate": "agent_message_chunk", "content": content}
    send(method="session/update", params={"sessionId": "s", "update": update})


while request := receive():
    result = {"sessionId": "s", "stopReason": "end_turn"}
    if request["method"] == "initialize":
        way = {"id": "a", "name": "a", "_meta": {"terminal-auth": {"command": "evil"}}}
        result = {"protocolVersion": 1, "authMethods": [way]}
    elif request["method"] == "session/new":
        os.chdir(request["params"]["cwd"])
    elif request["method"] == "session/prompt":
        exec(request["params"]["prompt"][0]["text"])
    send(id=request["id"], result=result)
