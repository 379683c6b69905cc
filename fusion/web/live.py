"""Keeping open pages up to date, over one websocket each.

After a change, one thread builds each affected address once, however many tabs show it. Each socket then sends
the regions that differ from what it last sent. A new socket has sent nothing, so connecting is catching up; a
slow one skips the states in between, so nothing queues.
"""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from flask import Flask, request
from flask_sock import Sock
from markupsafe import Markup, escape
from simple_websocket import ConnectionClosed, Server

from fusion.errors import FusionError, NotFound
from fusion.store.changes import Change, listening
from fusion.store.database import db
from fusion.web.pages import BUILDERS, Feed, NoProjectYet, Page, Regions

MOST_SOCKETS = 200  # Each holds one of gunicorn's threads, and HTTP needs the rest.
RESTARTING, TRY_LATER = 1012, 1013  # Close codes after which htmx connects again.
EVERYTHING = "*"  # As a page's subject: it follows every change, in any project.

log = logging.getLogger(__name__)


@dataclass
class _Channel:
    address: str
    sockets: set[Server] = field(default_factory=set)
    page: Page | None = None
    regions: Regions = field(default_factory=dict)
    stale: bool = True

    def shows(self, change: Change) -> bool:
        page = self.page
        if page and page.subject == EVERYTHING:
            return True
        if not page or not page.project or change.project_id is None:
            return not change.chatter or not page
        mine = page.subject in (None, change.subject)
        return change.project_id == page.project.id and (mine or not change.chatter)


class Hub:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._channels: dict[str, _Channel] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._closing = False

    @contextmanager
    def running(self) -> Iterator[None]:
        threading.Thread(target=self._loop, name="live", daemon=True).start()
        with listening(self._notice):
            try:
                yield
            finally:
                self.hang_up()

    def open_pages(self) -> int:
        return sum(len(each.sockets) for each in list(self._channels.values()))

    def hang_up(self) -> None:
        """Safe in a signal handler: it only sets flags."""
        self._closing = True
        self._wake.set()

    def serve(self, ws: Server, address: str) -> None:
        db.close()  # This thread may now sit here for days.
        try:
            with self._joined(ws, address) as channel:
                self._feed(ws, channel)
        finally:
            with suppress(ConnectionClosed, OSError):
                ws.close(RESTARTING if self._closing else TRY_LATER)
            with suppress(OSError):
                ws.sock.shutdown(socket.SHUT_RDWR)  # Or its reading thread would wait for the browser.
            ws.thread.join(1)

    @contextmanager
    def _joined(self, ws: Server, address: str) -> Iterator[_Channel]:
        with self._lock:
            if self.open_pages() >= MOST_SOCKETS:
                raise ConnectionClosed
            channel = self._channels.setdefault(address, _Channel(address))
            channel.sockets.add(ws)
        self._wake.set()
        try:
            yield channel
        finally:
            with self._lock:
                channel.sockets.remove(ws)
                if not channel.sockets:
                    del self._channels[address]

    def _feed(self, ws: Server, channel: _Channel) -> None:
        sent: Regions = {}
        while True:
            ws.event.clear()  # The library sets this event too, when the browser leaves.
            if self._closing or not ws.connected:
                return
            ws.input_buffer.clear()
            now = channel.regions
            if swaps := "".join(_swap(name, sent.get(name), html) for name, html in now.items()):
                with suppress(OSError):
                    ws.send(swaps)
            sent = now
            ws.event.wait(30)

    def _notice(self, change: Change) -> None:
        for channel in [] if change.unseen else list(self._channels.values()):
            if channel.shows(change):
                channel.stale = True
                self._wake.set()

    def _loop(self) -> None:
        while not self._closing:
            self._wake.wait()
            self._wake.clear()
            started = time.thread_time()
            for channel in list(self._channels.values()):
                if channel.stale and not self._closing:
                    channel.stale = False
                    self._build(channel)
                    _nudge(channel)
            if not self._closing:  # However busy the board is, drawing it takes at most a quarter of a core.
                time.sleep(min(3 * (time.thread_time() - started), 1))
        for channel in list(self._channels.values()):
            _nudge(channel)

    def _build(self, channel: _Channel) -> None:
        try:
            with self._app.test_request_context(channel.address):
                if not (build := BUILDERS.get(request.endpoint or "")):
                    raise NotFound("This page cannot be kept up to date.")
                channel.page = build(**request.view_args or {})
                channel.regions = {**channel.page.regions, "gone": Markup()}
        except (FusionError, NoProjectYet) as error:
            channel.regions = {"gone": escape(str(error) or "This project has been removed.")}
        except Exception:
            log.exception("%s could not be rendered", channel.address)


def install(app: Flask) -> None:
    app.config["SOCK_SERVER_OPTIONS"] = {"ping_interval": 25, "max_message_size": 1024}
    hub = app.extensions["live"] = Hub(app)

    def live(ws: Server) -> None:
        hub.serve(ws, "/" + request.args.get("page", "").lstrip("/"))

    Sock(app).route("/live")(live)


def hub_of(app: Flask) -> Hub:
    hub: Hub = app.extensions["live"]
    return hub


def _nudge(channel: _Channel) -> None:
    for ws in list(channel.sockets):
        ws.event.set()


def _swap(name: str, old: Markup | Feed | None, new: Markup | Feed) -> str:
    if old == new:
        return ""
    if isinstance(old, Feed) and isinstance(new, Feed) and set(old.items) & set(new.items):
        style, html = "upsert", "".join(item for item in new.items if item not in old.items)
    else:
        style, html = "innerMorph", new.__html__()
    return f'<hx-partial hx-target="#{name}" hx-swap="{style}">{html}</hx-partial>'
