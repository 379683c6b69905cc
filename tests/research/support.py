"""A web of our own on loopback: search services and sites. Nothing here lets a connection leave the machine."""

import json
import socket
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx2

from tests.support.model import call

PUBLIC = "93.184.215.14"  # Only ever compared: every connection goes to loopback.
WAL = "WAL mode doesn\u2019t block readers while a writer is at work."
FILLER = "The rest of this article goes on about journals, checkpoints and pages at some length. " * 4


def article(title, *paragraphs):
    body = "".join(f"<p>{each}</p>" for each in (*paragraphs, FILLER))
    menu = "<nav><a href='/'>Home</a> <a href='/buy'>Buy now</a></nav>"
    return f"<html><head><title>{title}</title></head><body>{menu}<article>{body}</article></body></html>"


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Web(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = {}, []  # A reply is found by its path, and may be a function of the request.
        self.names, self.lookups, self.connections = {}, [], []
        self.trusted, self.ending = False, threading.Event()

    @contextmanager
    def serving(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        yield self
        self.ending.set()
        self.shutdown()
        self.server_close()

    def resolve(self, host):
        self.lookups.append(host)
        if host.endswith(".test"):
            found = self.names.get(host, [PUBLIC])
            return found() if callable(found) else found
        return [each[4][0] for each in socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)]

    def transport(self):
        web = self

        class ToLoopback(httpx2.AsyncHTTPTransport):
            async def handle_async_request(self, request):
                web.connections.append(request.url.host)
                request.url = request.url.copy_with(host="127.0.0.1", port=web.server_port)
                return await super().handle_async_request(request)

        return ToLoopback(verify=self.trusted)

    def finds(self, *paths):
        self.replies["/search"] = {"results": [{"url": f"http://site.test{path}", "title": ""} for path in paths]}

    def asked(self, path):
        return [each for each in self.requests if each.route == path]

    def hang(self, request):
        self.ending.wait(30)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        address = urlsplit(self.path)
        self.route, self.query = address.path, dict(parse_qsl(address.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(self)
        reply = self.server.replies.get(self.route, Reply(status=404))
        reply = reply(self) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply or b"")
        body = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in {"Content-Type": "text/html", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    do_GET = do_POST = answer

    def log_message(self, *words):
        pass


def finding(heading, *quotes, content="It matters here."):
    citations = [{"sourceId": source, "quote": quote} for source, quote in quotes]
    return {"heading": heading, "content": content, "citations": citations}


def report(*findings, summary="Use WAL.", **more):
    return call("submit_report", summary=summary, findings=findings, **more)


class Researcher:
    """The model: its queries, then its reports in order, the last one repeating. Each may be a function."""

    def __init__(self, *reports, queries=("sqlite wal",)):
        self.reports, self.planned, self.read = reports, [], []
        self.plan, self.marker = call("submit_queries", queries=queries), f"case-{uuid.uuid4().hex[:8]}"

    def answer(self, asked):
        (self.planned if "submit_queries" in asked.tools else self.read).append(asked)
        answer = self.plan if "submit_queries" in asked.tools else self.reports[: len(self.read)][-1]
        return answer(asked) if callable(answer) else answer


class Run:
    """One run, through the API."""

    def __init__(self, api, started):
        self.api, self.id, self.path = api, started["id"], f"/research/runs/{started['id']}"

    @classmethod
    def start(cls, api, researcher, *providers, text="Is WAL safe?"):
        asked = {"query": f"{text} {api.model.learn(researcher)}", "providers": providers or ["web"]}
        return cls(api, api.ok("POST", "/research/runs", asked))

    def now(self):
        return self.api.ok("GET", self.path)

    def settled(self):
        self.api.settle()
        return self.now()

    def log(self, field="text"):
        return [each[field] for each in self.api.ok("GET", f"{self.path}/events")]

    def do(self, verb, method="POST", **body):
        return self.api.ok(method, f"{self.path}/{verb}", body)

    def refused(self, verb, method="POST", **body):
        status, reply = self.api.call(method, f"/api{self.path}/{verb}", body)
        return status, reply.get("code")
