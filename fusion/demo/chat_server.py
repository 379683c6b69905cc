"""A Chat Completions server on loopback whose answers come from a function."""

import json
import re
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Asked:
    raw: str
    tools: set[str]
    messages: list[dict[str, Any]]

    @property
    def model(self) -> str:
        return str(json.loads(self.raw)["model"])

    @property
    def prompt(self) -> str:
        return next(str(message["content"]) for message in self.messages if message["role"] == "user")

    @property
    def turn(self) -> int:
        """How many answers this conversation has had."""
        return sum(message["role"] == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)  # Each a tool's name and its arguments.
    seconds: float = 0  # How long the text takes to arrive.
    reports_usage: bool = True
    ending: str = ""  # An unusual `finish_reason`.


@dataclass(frozen=True)
class Refusal:
    status: int
    error: dict[str, str]
    headers: dict[str, str] = field(default_factory=dict)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Asked], Answer | Refusal], host: str = "127.0.0.1") -> None:
        super().__init__((host, 0), _Handler)
        self.answer = answer
        self.url = f"http://{host}:{self.server_port}/v1"

    @contextmanager
    def running(self) -> Iterator[None]:
        ending = threading.Event()

        def serve() -> None:
            while not ending.is_set():
                self.handle_request()

        thread = threading.Thread(target=serve, name="scripted model", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ending.set()
            socket.create_connection(self.socket.getsockname()).close()  # `shutdown` would wait for a poll.
            thread.join()
            self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        with suppress(ConnectionError):  # A paused task hangs up in mid-answer.
            raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
            request = json.loads(raw)
            tools = {tool["function"]["name"] for tool in request.get("tools", [])}
            answer = self.server.answer(Asked(raw, tools, request["messages"]))
            if isinstance(answer, Refusal):
                self._begin(answer.status, {"Content-Type": "application/json", **answer.headers})
                self.wfile.write(json.dumps({"error": answer.error}).encode())
                return
            self._begin(200, {"Content-Type": "text/event-stream"})
            head = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
            for chunk in _chunks(answer, len(raw)):
                self.wfile.write(f"data: {json.dumps(head | chunk)}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *arguments: Any) -> None:
        pass

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _chunks(answer: Answer, request_size: int) -> Iterator[dict[str, Any]]:
    def choice(delta: dict[str, Any], finish: str | None = None) -> dict[str, Any]:
        return {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}]}

    words = re.findall(r"\S+\s*", answer.text) or [""]
    for word in words:
        time.sleep(answer.seconds / len(words))
        yield choice({"content": word})
    for index, (name, arguments) in enumerate(answer.calls):
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        call = {"index": index, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}
        yield choice({"tool_calls": [call]})
    yield choice({}, answer.ending or ("tool_calls" if answer.calls else "stop"))
    tokens = {"prompt_tokens": request_size // 4, "completion_tokens": len(answer.text + str(answer.calls)) // 4}
    if answer.reports_usage:
        yield {"choices": [], "usage": {**tokens, "total_tokens": sum(tokens.values())}}
