"""A preview's own port. It admits only browsers that Fusion has sent, and keeps Fusion's cookies from the dev server.

Cookies ignore ports, so a browser brings the board's session here. Each connection carries one request, parsed and
written anew, so that no header passes unread.
"""

import hmac
import re
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

import h11

MOST_CONNECTIONS = 128
SECONDS_FOR_A_REQUEST = 10
SECONDS_FOR_A_REPLY = 600

_ENTRANCE = b"/.fusion/enter?key="
_OUR_COOKIES = b"fusion-"
_SIGN_IN = "This preview opens from Fusion: Workbench, Previews, Open."
_NOT_LISTENING = "The dev server is not listening. Its log is in Fusion, under Workbench, Previews."

Headers = list[tuple[bytes, bytes]]


class Gateway(ThreadingTCPServer):
    daemon_threads, request_queue_size = True, MOST_CONNECTIONS

    def __init__(self, host: str, dial: Callable[[], socket.socket | None]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Exchange)
        self.port: int = self.server_address[1]
        self.dial, self.used_at = dial, time.monotonic()
        self.change_key()
        self.cookie = b"%spreview-%d" % (_OUR_COOKIES, self.port)
        self._room = threading.Semaphore(MOST_CONNECTIONS)

    def change_key(self) -> None:
        self.key = secrets.token_urlsafe(24).encode()

    def entrance(self, hostname: str) -> str:
        """The address that lets a browser in, for as long as this key lasts."""
        host = f"[{hostname}]" if ":" in hostname else hostname
        return f"http://{host}:{self.port}{(_ENTRANCE + self.key).decode()}"

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError, h11.ProtocolError):
                super().finish_request(request, client_address)
        finally:
            self._room.release()


class _Peer:
    def __init__(self, connection: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.socket, self.http = connection, h11.Connection(role, max_incomplete_event_size=1 << 16)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, *events: h11.Event) -> None:
        self.socket.sendall(b"".join(self.http.send(event) or b"" for event in events))

    def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(self.socket.recv(1 << 16))
        return event

    def body(self) -> Iterator[h11.Event]:
        while isinstance(event := self.receive(), h11.Data):
            yield event
        yield h11.EndOfMessage()


class _Exchange(BaseRequestHandler):
    server: Gateway

    def handle(self) -> None:
        self.request.settimeout(SECONDS_FOR_A_REQUEST)
        self.browser = _Peer(self.request, h11.SERVER)
        if not isinstance(asked := self.browser.receive(), h11.Request):
            return
        gateway, given = self.server, dict(asked.headers)
        self.origin = b"http://" + given.get(b"host", b"")
        cookies = [each.strip() for name, value in asked.headers if name == b"cookie" for each in value.split(b";")]
        ticket = b"%s=%s" % (gateway.cookie, gateway.key)
        if hmac.compare_digest(asked.target, _ENTRANCE + gateway.key):
            cookie = ticket + b"; Path=/; Max-Age=86400; HttpOnly; SameSite=Lax"
            self._say(HTTPStatus.SEE_OTHER, "", [(b"location", b"/"), (b"set-cookie", cookie)])
        elif not any(hmac.compare_digest(each, ticket) for each in cookies):
            self._say(HTTPStatus.UNAUTHORIZED, _SIGN_IN)
        elif given.get(b"origin", self.origin) != self.origin:
            self._say(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        elif not (connection := gateway.dial()):
            self._say(HTTPStatus.SERVICE_UNAVAILABLE, _NOT_LISTENING, [(b"refresh", b"2")])
        else:
            gateway.used_at = time.monotonic()
            with connection:
                self._pass_on(asked, [each for each in cookies if not each.startswith(_OUR_COOKIES)], connection)

    def _pass_on(self, asked: h11.Request, cookies: list[bytes], connection: socket.socket) -> None:
        for each in (connection, self.request):
            each.settimeout(SECONDS_FOR_A_REPLY)
        # Dev servers refuse names that they do not know, such as the one that a phone uses.
        is_local = re.fullmatch(rb"http://(127\.0\.0\.1|\[::1\]):\d+", self.origin)
        local = self.origin if is_local else b"http://localhost:%d" % self.server.port
        headers = [(b"host", local.removeprefix(b"http://")), *([(b"cookie", b"; ".join(cookies))] if cookies else [])]
        headers += _moved(asked.headers, self.origin, local, without=(b"host", b"cookie", b"expect"))
        site = _Peer(connection, h11.CLIENT)
        site.send(h11.Request(method=asked.method, target=asked.target, headers=headers))
        for event in self.browser.body():
            site.send(event)
        while isinstance(reply := site.receive(), h11.InformationalResponse):
            if reply.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                self.browser.send(h11.InformationalResponse(status_code=101, headers=self._fit(reply, local)))
                _join(self.browser, site)
                return
        if isinstance(reply, h11.Response):
            headers = [*self._fit(reply, local, b"connection", b"keep-alive"), (b"connection", b"close")]
            self.browser.send(h11.Response(status_code=reply.status_code, reason=reply.reason, headers=headers))
            for event in site.body():
                self.browser.send(event)

    def _fit(self, reply: h11.Response | h11.InformationalResponse, local: bytes, *without: bytes) -> Headers:
        """Less any header that would replace or clear Fusion's cookies."""
        headers = _moved(reply.headers, local, self.origin, without=(b"clear-site-data", *without))
        return [each for each in headers if each[0] != b"set-cookie" or not each[1].startswith(_OUR_COOKIES)]

    def _say(self, status: HTTPStatus, text: str, more: Iterable[tuple[bytes, bytes]] = ()) -> None:
        usual = {b"content-type": b"text/plain", b"cache-control": b"no-store", b"connection": b"close"}
        headers = [*usual.items(), (b"content-length", b"%d" % len(text)), *more]
        reply = h11.Response(status_code=status, reason=status.phrase, headers=headers)
        self.browser.send(reply, h11.Data(text.encode()))


def _moved(headers: Iterable[tuple[bytes, bytes]], old: bytes, new: bytes, without: tuple[bytes, ...]) -> Headers:
    """With the addresses in them moved from one origin to another."""
    return [
        (name, new + value.removeprefix(old) if (value + b"/").startswith(old + b"/") else value)
        for name, value in headers
        if name not in without
    ]


def _join(browser: _Peer, site: _Peer) -> None:
    """For a websocket, until either side leaves."""

    def carry(source: _Peer, sink: _Peer) -> None:
        with suppress(OSError):
            sink.socket.sendall(source.http.trailing_data[0])
            while data := source.socket.recv(1 << 16):
                sink.socket.sendall(data)
        for each in (source, sink):
            with suppress(OSError):
                each.socket.shutdown(socket.SHUT_RDWR)

    for each in (browser, site):
        each.socket.settimeout(None)
    browser.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    back = threading.Thread(target=carry, args=[site, browser], name="preview socket", daemon=True)
    back.start()
    carry(browser, site)
    back.join()
