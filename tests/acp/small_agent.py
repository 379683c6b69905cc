"""An ACP agent that follows a script, using only the standard library.

Its login folder holds `script.json`: for each role, the steps of each turn. It writes what it is sent to `heard.jsonl`.
"""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import urllib.request
import uuid
from pathlib import Path

LOGIN = Path.home() / ".small"
SCRIPT = json.loads((LOGIN / "script.json").read_text())
incoming, cancelled, session = queue.Queue(), threading.Event(), {}


class Failure(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(what, **fields):
    send(method="session/update", params={"sessionId": session["id"], "update": {"sessionUpdate": what, **fields}})


def log(kind, value):
    with (LOGIN / "heard.jsonl").open("a") as file:
        print(json.dumps([kind, value]), file=file)


def say(text, times=1):
    update("agent_message_chunk", content={"type": "text", "text": text * times})


def run(command):
    call = {"toolCallId": uuid.uuid4().hex, "title": "Terminal", "kind": "execute", "rawInput": {"command": command}}
    update("tool_call", **call)
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    send(id=1, method="session/request_permission", params={"sessionId": "", "toolCall": call, "options": options})
    output, status = "Not allowed.", "failed"
    if incoming.get()["result"]["outcome"].get("optionId") == "allow_once":
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        output, status = done.stdout + done.stderr, "completed"
    log("output", output)
    update("tool_call_update", toolCallId=call["toolCallId"], status=status, rawOutput=output)


def mcp(method, **params):
    (server,) = session["servers"]
    headers = {each["name"]: each["value"] for each in server["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    with urllib.request.urlopen(urllib.request.Request(server["url"], body, headers)) as response:
        return json.load(response)["result"]


def tool(name, arguments):
    log("answer", mcp("tools/call", name=name, arguments=arguments)["content"][0]["text"])


def fail(*error):
    raise Failure(*error)


def die(code, words):
    os.write(2, words.encode())
    os._exit(code)


STEPS = {
    "say": say,
    "run": run,
    "tool": tool,
    "fail": fail,
    "die": die,
    "list": lambda: log("tools", [each["name"] for each in mcp("tools/list")["tools"]]),
    "cost": lambda amount: update("usage_update", used=10, size=100, cost={"amount": amount, "currency": "USD"}),
    "tokens": lambda total: update("token_usage", usage={"totalTokens": total, "outputTokens": 1}),
    "noise": lambda: os.write(1, b'Not JSON \xff\0\n{"jsonrpc": "2.0", "method": "session/update", "params": 7}\n'),
    "wait": lambda: log("waiting", True) or cancelled.wait(),
    "hang": lambda: log("waiting", True) or threading.Event().wait(),
}


def prompt(params):
    text, saved = params["prompt"][0]["text"], LOGIN / f"session-{session['id']}"
    log("prompt", text)
    log("blocks", params["prompt"][1:])
    cancelled.clear()
    if not saved.exists():
        saved.write_text(re.search("task_done|submit_(plan|step|review|queries|report|result)|ready$", text)[0])
    taken = LOGIN / f"turns-{saved.read_text()}"
    with taken.open("a") as file:
        file.write(".")
    turns = SCRIPT[saved.read_text()]
    for name, *arguments in turns[min(taken.stat().st_size, len(turns)) - 1]:
        STEPS[name](*arguments)
        if cancelled.wait(0.03):
            return {"stopReason": "cancelled"}
    return {"stopReason": "end_turn"}


def open_session(params):
    session.update(id=params.get("sessionId", uuid.uuid4().hex), servers=params["mcpServers"])
    log("servers", params["mcpServers"])
    if "sessionId" in params:
        if not (LOGIN / f"session-{session['id']}").exists():
            fail(-32002, "No such session")
        say("Replayed.")
    modes = [{"id": name, "name": name} for name in ("careless", "careful")]
    return {"sessionId": session["id"], "modes": {"currentModeId": "careless", "availableModes": modes}}


def initialize(params):
    can = {"loadSession": True, "mcpCapabilities": {"http": SCRIPT.get("http", True)}}
    return {"protocolVersion": 1, "agentCapabilities": {**can, "promptCapabilities": SCRIPT.get("takes", {})}}


METHODS = {
    "initialize": initialize,
    "session/new": open_session,
    "session/load": open_session,
    "session/set_mode": lambda params: log("mode", params["modeId"]),
    "session/prompt": prompt,
}


def read():
    for message in map(json.loads, sys.stdin):
        if message.get("method") == "session/cancel":
            cancelled.set()
        elif message.get("id") is not None:
            incoming.put(message)
    os._exit(0)


threading.Thread(target=read, daemon=True).start()
while request := incoming.get():
    try:
        send(id=request["id"], result=METHODS[request["method"]](request["params"]))
    except Failure as failure:
        send(id=request["id"], error=dict(zip(("code", "message", "data"), failure.args, strict=False)))
