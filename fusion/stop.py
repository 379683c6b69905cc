"""Asking work in another thread to end now."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """The work was asked to stop. Whatever it would have reported no longer counts."""


class OutOfTime(Stopped):
    pass


class Stop:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._interrupts: list[Callable[[], object]] = []
        self.requested = False

    def request(self) -> None:
        with self._lock:
            self.requested = True
            for interrupt in self._interrupts:
                interrupt()

    def check(self) -> None:
        if self.requested:
            raise Stopped

    def sleep(self, seconds: float) -> None:
        woken = threading.Event()
        with self.interrupts(woken.set):
            woken.wait(seconds)

    @contextmanager
    def interrupts(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` if a stop is requested before the block ends, and then raise Stopped."""
        with self._lock:
            self._interrupts.append(interrupt)
            if self.requested:
                interrupt()
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
        self.check()

    @contextmanager
    def after(self, seconds: float) -> Iterator[None]:
        """Request a stop if the block takes longer. The Stopped that this causes is then an OutOfTime."""
        is_up = threading.Event()

        def ring() -> None:
            is_up.set()
            self.request()

        alarm = threading.Timer(seconds, ring)
        alarm.daemon = True
        alarm.start()
        try:
            yield
        except Stopped:
            if is_up.is_set():
                raise OutOfTime from None
            raise
        finally:
            alarm.cancel()
