"""A dev server on a fixed port. It replies with the request that it got, and echoes whatever follows an upgrade."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello ")
            self.wfile.write(self.rfile.readline())
            return
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        seen = {"headers": dict(self.headers), "size": len(body), "folder": Path.cwd().name}
        text = json.dumps(seen).encode()
        self.send_response(200)
        self.send_header("Set-Cookie", "fusion-1234=planted")
        self.send_header("Set-Cookie", "app=2")
        self.send_header("Location", f"http://{self.headers['Host']}/next")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET


with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Echo) as server:
    print("Listening <b>now</b>")
    server.serve_forever()
