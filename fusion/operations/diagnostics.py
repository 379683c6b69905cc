"""How the server's process is doing. It asks the kernel directly, since a library for that would cost idle memory."""

import logging
import os
import resource
import stat
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from peewee import Case, fn

from fusion.engine.jobs import Job
from fusion.notices.following import FOLLOW
from fusion.operations import disk
from fusion.store.database import db

LOG_EVERY = 600
STATES = ("running", "due", "scheduled", "blocked")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Vitals:
    uptime_seconds: int
    memory_bytes: int
    threads: int
    open_files: int  # Every descriptor, sockets among them.
    sockets: int
    live_pages: int
    queue: dict[str, dict[str, int]]  # The number of jobs, by kind and state.

    def __str__(self) -> str:
        jobs = sum(map(Counter, self.queue.values()), Counter[str]())
        return (
            f"uptime={self.uptime_seconds}s memory={disk.readable(self.memory_bytes).replace(' ', '')} "
            f"threads={self.threads} files={self.open_files} sockets={self.sockets} pages={self.live_pages} "
            f"queue={','.join(f'{state}:{jobs[state]}' for state in STATES)}"
        )


class Monitor:
    def __init__(self, live_pages: Callable[[], int]) -> None:
        self._live_pages, self._started = live_pages, time.time()

    def vitals(self) -> Vitals:
        modes = list(_descriptors())
        return Vitals(
            uptime_seconds=int(time.time() - self._started),
            memory_bytes=_memory(),
            threads=threading.active_count(),
            open_files=len(modes),
            sockets=sum(map(stat.S_ISSOCK, modes)),
            live_pages=self._live_pages(),
            queue=_queue(),
        )

    @contextmanager
    def running(self, every: float = LOG_EVERY) -> Iterator[None]:
        """Log a line now, at each interval, and at the end."""
        ended = threading.Event()

        def repeat() -> None:
            while not ended.wait(every):
                self._log()
                db.close()

        self._log()
        threading.Thread(target=repeat, name="monitor", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self._log("Stopping")

    def _log(self, occasion: str = "Diagnostics") -> None:
        try:
            log.info("%s: %s", occasion, self.vitals())
        except Exception:
            log.exception("The diagnostics could not be read.")


def _memory() -> int:
    """Resident now. macOS has no /proc, and gives the peak."""
    with suppress(FileNotFoundError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _descriptors() -> Iterator[int]:
    for path in list(Path("/dev/fd").iterdir()):
        with suppress(OSError):  # It has been closed since.
            yield os.fstat(int(path.name)).st_mode


def _queue() -> dict[str, dict[str, int]]:
    is_idle = Job.blocked | (Job.kind == FOLLOW)  # A subscription waits for events.
    cases = [(Job.attempt.is_null(False), "running"), (is_idle, "blocked"), (Job.run_at > time.time(), "scheduled")]
    state = Case(None, cases, "due")
    queue: dict[str, dict[str, int]] = {}
    for kind, name, count in db.execute(Job.select(Job.kind, state, fn.COUNT(Job.id)).group_by(Job.kind, state)):
        queue.setdefault(kind, dict.fromkeys(STATES, 0))[name] = count
    return queue
