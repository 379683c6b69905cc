"""A model server for the real programs. They also ask it for titles and the like, which must not use up the script."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.harness import wires

STOP = ("", {})


def anthropic(call_id, name, arguments):
    for event in wires.anthropic("claude-sonnet-4-5", call_id, name, arguments):
        if event["type"] == "message_start":
            event["message"]["id"] = f"msg_{call_id}"
        if not name and event["type"] == "message_delta":
            event["delta"]["stop_reason"] = "end_turn"
        if name or event.get("index") != 1:
            yield event


def responses(call_id, name, arguments):
    _, message, *_, completed = events = list(wires.responses("scripted", call_id, name, arguments))
    yield from events[:4]
    said = {**message["item"], "content": [{"type": "output_text", "text": "On it."}]}
    yield {"type": "response.output_item.done", "item": said}
    if name:
        namespace, _, name = name.rpartition(" ")
        call = {**events[4]["item"], "name": name, "namespace": namespace or None, "arguments": json.dumps(arguments)}
        yield {"type": "response.output_item.done", "item": call}
    yield completed


def gemini(call_id, name, arguments):
    *words, last = wires.gemini("gemini-2.5-pro", call_id, name, arguments)
    if not name:
        last["candidates"][0]["content"]["parts"] = [{"text": ""}]
    return [*words, last]


class Provider(ThreadingHTTPServer):
    """A turn is a tool's name and arguments, an HTTP status and its body, or a function that returns one of those."""

    def __init__(self, protocol):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.protocol, self.url = protocol, f"http://127.0.0.1:{self.server_port}"
        self.turns, self.requests = {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next_turn(self, body):
        tools = json.dumps(json.loads(body).get("tools", []))
        if not (finisher := re.search("submit_plan|submit_review|task_done", tools)):
            return STOP
        self.requests.append(body)
        turn = turns.pop(0) if (turns := self.turns.get(finisher[0])) else STOP
        return turn() if callable(turn) else turn

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name, arguments = self.server.next_turn(self.rfile.read(int(self.headers["Content-Length"])).decode())
        is_error = isinstance(name, int)
        with suppress(ConnectionError):
            self.send_response(name if is_error else 200)
            self.send_header("Content-Type", "application/json" if is_error else "text/event-stream")
            self.end_headers()
            if is_error:
                self.wfile.write(json.dumps(arguments).encode())
                return
            for event in self.server.protocol(f"call_{len(self.server.requests)}", name, arguments):
                named = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{named}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass
