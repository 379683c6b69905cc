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
from fusion.web.inbox import needs_count
from fusion.web.pages import BUILDERS, Feed, NoProjectYet, Page, Regions

MOST_SOCKETS = 200  # Each holds one of gunicorn's threads, and HTTP needs the rest.
RESTARTING, TRY_LATER = 1012, 1013  # Close codes after which htmx connects again.

log = logging.getLogger(__name__)


@dataclass
class _Channel:
    address: str  # Empty for pages that have no live regions of their own.
    sockets: set[Server] = field(default_factory=set)
    page: Page | None = None
    regions: Regions = field(default_factory=dict)
    stale: bool = True

    def shows(self, change: Change) -> bool:
        if not (page := self.page):
            return bool(self.address)
        if change.chatter and page.subject not in (None, change.subject):
            return False
        return page.everywhere or not page.project or change.project_id in (None, page.project.id)


class Hub:
    def __init__(self, app: Flask) -> None:
        self._app = app
        self._channels: dict[str, _Channel] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._closing = False
        self._frame: Regions = {}  # What every page shows.
        self._frame_is_stale = True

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
            channel = self._channels.setdefault(address, _Channel(address, stale=bool(address)))
            channel.sockets.add(ws)
            if self._frame_is_stale and self.open_pages() == 1:  # Nobody was there to keep it fresh for.
                self._frame = {}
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
            now = {**channel.regions, **self._frame} if channel.regions or not channel.address else {}
            if swaps := "".join(_swap(name, sent.get(name), html) for name, html in now.items()):
                with suppress(OSError):
                    ws.send(swaps)
            sent = now
            ws.event.wait(30)

    def _notice(self, change: Change) -> None:
        if change.unseen:
            return
        if not change.chatter:
            self._frame_is_stale = True
            if self._channels:
                self._wake.set()
        for channel in list(self._channels.values()):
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
            if self._frame_is_stale and self._channels:
                self._build_frame()
            if not self._closing:  # However busy the board is, drawing it takes at most a quarter of a core.
                time.sleep(min(3 * (time.thread_time() - started), 1))
        for channel in list(self._channels.values()):
            _nudge(channel)

    def _build_frame(self) -> None:
        self._frame_is_stale = False
        try:
            frame: Regions = {"needs-count": needs_count()}
        except Exception:
            log.exception("What needs the user could not be counted")
            return
        if frame != self._frame:
            self._frame = frame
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
        page = request.args.get("page", "")
        hub.serve(ws, page and "/" + page.lstrip("/"))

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
