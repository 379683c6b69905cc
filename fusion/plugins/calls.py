"""Running a plugin's code in a thread of its own, so that whoever needs it can stop waiting.

A thread cannot be killed. One that is no longer waited for has an exception raised in it, which ends a busy loop at
once and a blocked call when that returns, and Fusion does nothing more that it asks.
"""

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from fusion.stop import Stop
from fusion.store.database import db

Result = TypeVar("Result")


class Abandoned(BaseException):
    """No Exception, so that a plugin's own `except Exception` does not swallow it."""


class Overdue(Exception):
    pass


class Call(threading.Thread):
    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__(name="plugin", daemon=True)
        self._work, self._variables = work, contextvars.copy_context()
        self._wake = threading.Event()
        self._outcome: tuple[Any, BaseException | None] | None = None
        self.in_fusion = threading.RLock()  # An exception from outside could leave one of Fusion's locks held.
        self.is_abandoned = False

    def result(self, seconds: float, stop: Stop | None = None) -> Any:
        """Raises what the work raised, Overdue or Stopped."""
        self.start()
        try:
            with (stop or Stop()).interrupts(self._wake.set):
                self._wake.wait(seconds)
        finally:
            if not (outcome := self._outcome):
                self._abandon()
        if not outcome:
            raise Overdue(f"It did not end within {seconds:g} s.")
        if outcome[1]:
            raise outcome[1]
        return outcome[0]

    def run(self) -> None:
        try:
            try:
                outcome: tuple[Any, BaseException | None] = self._variables.run(self._work), None
            except BaseException as error:
                outcome = None, error
            with self.in_fusion:
                self._outcome = outcome
        except Abandoned:
            pass
        self._wake.set()
        db.close()

    def _abandon(self) -> None:
        import ctypes

        self.is_abandoned = True
        if self.in_fusion.acquire(blocking=False):
            if not self._outcome and self.ident:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident), ctypes.py_object(Abandoned))
            self.in_fusion.release()


@contextmanager
def in_fusion() -> Iterator[None]:
    """Around whatever Fusion does at a plugin's request."""
    if not isinstance(call := threading.current_thread(), Call):
        yield
        return
    with call.in_fusion:
        if not call.is_abandoned:
            yield
    if call.is_abandoned:
        raise Abandoned
