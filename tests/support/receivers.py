"""What notices are sent to, on loopback."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

HANG = "hang"


@contextmanager
def _serving(handler):
    with ThreadingTCPServer(("127.0.0.1", 0), handler, bind_and_activate=False) as server:
        server.request_queue_size, server.daemon_threads = 64, True
        server.server_bind()
        server.server_activate()
        server.got, server.answers, server.over = [], {}, threading.Event()
        server.host = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


class _Http(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.got.append(SimpleNamespace(path=self.path, headers=self.headers, body=body, json=json.loads(body)))
        answer = (self.server.answers.get(self.path) or [200]).pop(0)
        if answer == HANG:
            self.server.over.wait(60)
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        text = b"ok" if status == 200 else f"No such thing as {self.path}".encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class _Smtp(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            verb = line[:4].decode().upper()
            if verb == "DATA":
                self.wfile.write(b"354 go on\r\n")
                raw = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.got.append(email.message_from_bytes(raw, policy=email.policy.default))
            self.wfile.write(b"%d so\r\n" % (self.server.answers.get(verb) or [250]).pop(0))


def http_server():
    """`answers[path]` lists the next answers: a status, a status with headers, or HANG. After them it is 200."""
    return _serving(_Http)


def smtp_server():
    """`answers[verb]` lists the next codes. After them it is 250."""
    return _serving(_Smtp)
