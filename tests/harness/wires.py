"""Each provider's streaming protocol, written out from its API reference, for one text and one tool call a turn."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

INPUT, CACHED, OUTPUT = 1000, 600, 50


def anthropic(model, call_id, name, arguments):
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    text = json.dumps(arguments)
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for piece in ("On ", "it."):
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}}
    yield {"type": "content_block_stop", "index": 0}
    block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
    yield {"type": "content_block_start", "index": 1, "content_block": block}
    for piece in (text[:5], text[5:]):
        yield {"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": piece}}
    yield {"type": "content_block_stop", "index": 1}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": OUTPUT}}
    yield {"type": "message_stop"}


def responses(model, call_id, name, arguments):
    response = {"id": f"resp_{call_id}", "object": "response", "created_at": 1, "model": model, "output": []}
    message = {"type": "message", "id": f"msg_{call_id}", "role": "assistant", "content": []}
    call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name, "arguments": ""}
    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
    yield {"type": "response.output_item.added", "output_index": 0, "item": message}
    for piece in ("On ", "it."):
        place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
        yield {"type": "response.output_text.delta", **place, "delta": piece}
    yield {"type": "response.output_item.added", "output_index": 1, "item": call}
    place = {"item_id": call["id"], "output_index": 1}
    yield {"type": "response.function_call_arguments.delta", **place, "delta": json.dumps(arguments)}
    usage = {
        "input_tokens": INPUT,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": INPUT + OUTPUT,
    }
    yield {"type": "response.completed", "response": {**response, "status": "completed", "usage": usage}}


def gemini(model, call_id, name, arguments):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}], "modelVersion": model}

    yield chunk({"text": "On "})
    yield chunk({"text": "it."})
    call = {"functionCall": {"id": call_id, "name": name, "args": arguments}, "thoughtSignature": "c2lnbmVk"}
    usage = {"promptTokenCount": INPUT, "cachedContentTokenCount": CACHED, "candidatesTokenCount": OUTPUT}
    yield {**chunk(call, finishReason="STOP"), "usageMetadata": usage}


def chat(model, call_id, name, arguments):
    head = {"id": call_id, "object": "chat.completion.chunk", "created": 1, "model": model}
    call = {
        "index": 0,
        "id": call_id,
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    for delta in ({"role": "assistant", "content": "On "}, {"content": "it."}, {"tool_calls": [call]}):
        yield {**head, "choices": [{"index": 0, "delta": delta}]}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    yield {**head, "choices": [], "usage": {**usage, "prompt_tokens_details": {"cached_tokens": CACHED}}}


@dataclass
class Silence:
    """Nothing more is sent until the client hangs up."""

    after_events: int | None = None  # None: not even the headers come.


class Wire(ThreadingHTTPServer):
    """Answers with each of `turns` in order: a tool's name and arguments, an HTTP status and its body, or a Silence."""

    def __init__(self, protocol, model, turns):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.protocol, self.model, self.turns, self.requests = protocol, model, list(turns), []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        wire = self.server
        wire.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode()))
        turn = wire.turns.pop(0)
        if isinstance(turn, Silence):
            if turn.after_events is not None:
                self._stream("read", {"path": "never-sent"}, turn.after_events)
            self.rfile.read()
        elif isinstance(turn[0], int):
            self._begin(turn[0], "application/json")
            self.wfile.write(json.dumps(turn[1]).encode())
        else:
            self._stream(*turn)

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        if status in (429, 529):
            self.send_header("Retry-After", "120")
        self.end_headers()

    def _stream(self, name, arguments, most=None):
        wire = self.server
        self._begin(200, "text/event-stream")
        call_id = f"call_{wire.server_port}_{len(wire.requests)}"
        for event in islice(wire.protocol(wire.model, call_id, name, arguments), most):
            named = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{named}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass
