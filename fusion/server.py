"""Serving under gunicorn: one worker process, which holds the app and the engine."""

import gc
import logging
import os
import runpy
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any, NoReturn

from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

from fusion.engine import presence
from fusion.errors import FusionError
from fusion.resources import CONFIG

GRACE = 1.2  # Seconds that requests and jobs get to end. A job that needs longer resumes at the next start.
_M_ARENA_MAX = -8


@dataclass(frozen=True)
class Site:
    host: str
    listener: socket.socket
    banner: str = ""
    alongside: Callable[[], AbstractContextManager[object]] = nullcontext
    """Entered in the worker process for as long as it serves."""

    @property
    def url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.listener.getsockname()[1]}"


def listen(host: str, port: int) -> socket.socket:
    presence.claim().close()  # Say now, and plainly, what the worker would only crash on.
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise FusionError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error


def serve(site: Site) -> None:
    """Returns by SystemExit. A worker process that fails leaves that way too.

    The database must be closed, since a SQLite connection must not cross a fork.
    """
    log_to_stderr()
    _Application(site).run()


@contextmanager
def settling_in() -> Iterator[None]:
    """Around a long-lived process's imports. What they make is never garbage, so the collector need not walk it."""
    import ctypes

    with suppress(AttributeError):  # Only glibc gives each thread a heap of its own, and it never gives them back.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("fusion").setLevel(logging.INFO)


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, site: Site) -> None:
        self.site = site
        super().__init__()

    def load_config(self) -> None:
        for name, value in runpy.run_path(str(CONFIG / "gunicorn.py")).items():
            if not name.startswith("_"):
                self.cfg.set(name, value)
        self.cfg.set("bind", f"fd://{self.site.listener.detach()}")
        self.cfg.set("worker_class", _Worker)

    def load(self) -> Any:
        with settling_in():
            from fusion import wiring  # Only the worker pays for Flask and Peewee.
            from fusion.store.database import open_database

            open_database()
            return wiring.create_app(self.site.host, self.site.banner)


class _Worker(ThreadWorker):  # type: ignore[misc]
    hang_ups: Sequence[Callable[[], None]] = ()

    def run(self) -> None:
        from fusion import wiring

        self.hang_ups = wiring.hang_ups(self.wsgi)
        with ExitStack() as self.beside:
            self.beside.enter_context(self.app.site.alongside())
            self.beside.enter_context(wiring.at_work(self.wsgi))
            super().run()
        if not self.alive:  # The alarm bounds this. Gunicorn's own count of requests is too low after a websocket.
            self.tpool.shutdown()
        leave()

    def handle_exit(self, number: int, frame: FrameType | None) -> None:
        """Gunicorn would wait for websockets and streams to end, which they never do by themselves."""
        if self.alive:
            signal.signal(signal.SIGALRM, lambda number, frame: leave())
            signal.setitimer(signal.ITIMER_REAL, GRACE)
        for hang_up in self.hang_ups:
            hang_up()
        super().handle_exit(number, frame)

    def handle_quit(self, number: int, frame: FrameType | None) -> None:
        """Ctrl-C ends as cleanly as SIGTERM."""
        self.handle_exit(number, frame)

    def set_accept_enabled(self, enabled: bool) -> None:
        """Gunicorn's first step in stopping. The engine stops here too, so that a slow request cannot use its time."""
        from fusion.store.database import postgres, sqlite

        super().set_accept_enabled(enabled)
        if not self.alive:
            self.murder_keepalived(force=True)
            self.beside.close()
            if not postgres():
                sqlite.pragma("wal_checkpoint(passive)")  # So that fusion.db alone holds the board.


def leave() -> NoReturn:
    """Python's own exit would wait for every request's thread, and then take the model's libraries apart."""
    os._exit(0)
