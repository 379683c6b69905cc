"""Server-sent events. A stream sleeps until something is committed, its client leaves or the server stops."""

import json
import selectors
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from flask import Flask
from werkzeug.wsgi import ClosingIterator

from fusion.errors import FusionError
from fusion.operations import documents
from fusion.operations.following import Follower
from fusion.store.changes import listening
from fusion.store.database import db
from fusion.store.events import Event

MOST_STREAMS = 16  # Each holds one of gunicorn's threads.
KEEP_ALIVE = 15.0  # Seconds. Proxies drop a connection that is silent for long.
PATIENCE = 60.0  # Seconds that a client may refuse to read before it loses its place.
BREATH = 0.05  # Seconds between looks at the log, however busy the board is.
RETRY_MILLISECONDS = 1000


class TooManyStreams(FusionError):
    code = "TOO_MANY_STREAMS"
    status = 429


class _Bell:
    """A flag that can be waited for together with a client's socket, and set from a signal handler."""

    def __init__(self, client: socket.socket | None) -> None:
        self._client = client
        self._heard, self._rung = socket.socketpair()
        self._rung.setblocking(False)
        self._selector = selectors.DefaultSelector()
        for each in filter(None, (self._heard, client)):
            self._selector.register(each, selectors.EVENT_READ)
        self.client_left = False

    def ring(self) -> None:
        with suppress(OSError):  # It is closed, or has rings enough unheard.
            self._rung.send(b".")

    def wait(self, seconds: float) -> bool:
        """Returns whether it has rung."""
        ready = [key.fileobj for key, _ in self._selector.select(seconds)]
        self.client_left = self._client in ready  # It has nothing more to say, so this is the end of its file.
        return self._heard in ready and bool(self._heard.recv(65_536))

    def close(self) -> None:
        for each in (self._selector, self._heard, self._rung):
            each.close()
        if self._client:
            with suppress(OSError):  # Or a stopping gunicorn would wait for the client's next request.
                self._client.shutdown(socket.SHUT_RDWR)


class Streams:
    def __init__(self) -> None:
        self._bells: set[_Bell] = set()
        self._lock = threading.Lock()
        self._closing = False

    def open(self, follower: Follower, client: socket.socket | None) -> ClosingIterator:
        """A response's body. Closing it frees the stream's place, even if it was never read."""
        with self._lock:
            if len(self._bells) >= MOST_STREAMS:
                raise TooManyStreams(f"{MOST_STREAMS} event streams are open, which is the limit. Close one first.")
            self._bells.add(bell := _Bell(client))
        held = ExitStack()
        held.callback(bell.close)
        held.callback(self._bells.remove, bell)
        held.enter_context(listening(lambda change: bell.ring() if follower.may_concern(change) else None))
        if client:
            client.settimeout(PATIENCE)
        return ClosingIterator(map(str.encode, self._messages(follower, bell)), held.close)

    def hang_up(self) -> None:
        """Safe in a signal handler."""
        self._closing = True
        for bell in list(self._bells):
            bell.ring()

    def _messages(self, follower: Follower, bell: _Bell) -> Iterator[str]:
        # An id with no data is not an event, but a browser resumes from it, so a quiet stream misses nothing either.
        yield f"retry: {RETRY_MILLISECONDS}\nid: {follower.position}\n\n"
        has_news, due = True, time.monotonic() + KEEP_ALIVE
        while not (self._closing or bell.client_left):
            text = "".join(map(_message, follower.read())) if has_news else ""
            db.close()  # This thread may now wait for days.
            if text or time.monotonic() >= due:
                yield text or ": keep-alive\n\n"
                due = time.monotonic() + KEEP_ALIVE
            if not follower.is_behind:
                time.sleep(BREATH)
            has_news = bell.wait(0 if follower.is_behind else due - time.monotonic()) or follower.is_behind


def _message(event: Event) -> str:
    return f"id: {event.id}\ndata: {json.dumps(documents.event(event))}\n\n"


def of(app: Flask) -> Streams:
    streams: Streams = app.extensions["streams"]
    return streams
