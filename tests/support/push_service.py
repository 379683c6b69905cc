import json
import os
import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


class PushService:
    """A push service on loopback, which also holds the browser's keys and so can read what it is sent."""

    def __init__(self):
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.answers, self.requests, self.messages = [], [], []
        self.may_answer = threading.Event()
        self.may_answer.set()

    @contextmanager
    def serving(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                service.requests.append(self.headers)
                service.may_answer.wait()
                status, headers = service.answers.pop(0) if service.answers else (201, {})
                if status == 201:
                    plain = http_ece.decrypt(body, private_key=service.key, auth_secret=service.auth)
                    service.messages.append(json.loads(plain))
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.origin = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield self
            self.may_answer.set()
            server.shutdown()

    @property
    def subscription(self):
        point = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": _text(point), "auth": _text(self.auth)}
        return {"endpoint": f"{self.origin}/secret-endpoint", "expirationTime": None, "keys": keys}

    def claims(self, public_key):
        """Of the last request. Raises unless that key signed them."""
        token, key = self.requests[-1]["Authorization"].removeprefix("vapid t=").split(",k=")
        signed, _, signature = token.rpartition(".")
        r, s = int.from_bytes(_bytes(signature)[:32]), int.from_bytes(_bytes(signature)[32:])
        signer = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _bytes(public_key))
        signer.verify(encode_dss_signature(r, s), signed.encode(), ec.ECDSA(hashes.SHA256()))
        assert key == public_key
        return json.loads(_bytes(signed.split(".")[1]))


def _text(raw):
    return urlsafe_b64encode(raw).decode().rstrip("=")


def _bytes(text):
    return urlsafe_b64decode(text + "==")
