"""Slow calls side by side, for a job that must be able to stop at once."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from fusion.errors import FusionError
from fusion.stop import Stop
from fusion.store.database import db

Key = TypeVar("Key")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


def as_they_end(
    calls: Mapping[Key, Callable[[], Result]], stop: Stop, seconds: float
) -> Iterator[tuple[Key, Result | FusionError]]:
    """A call that is late or no longer wanted is left to its own timeout. A pool would keep the server from exiting."""
    ended: queue.SimpleQueue[tuple[Key, Result | FusionError] | None] = queue.SimpleQueue()

    def make(key: Key) -> None:
        try:
            ended.put((key, calls[key]()))
        except FusionError as error:
            ended.put((key, error))
        except Exception as error:
            log.exception("A step of research failed")
            ended.put(
                (key, FusionError(f"An unexpected {type(error).__name__} stopped it. The server's log has more."))
            )
        finally:
            db.close()

    awaited, deadline = list(calls), time.monotonic() + seconds
    for key in awaited:
        threading.Thread(target=make, args=(key,), name="research", daemon=True).start()
    while awaited:
        try:
            with stop.interrupts(lambda: ended.put(None)):
                outcome = ended.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            break
        assert outcome, "a stop has raised"
        awaited.remove(outcome[0])
        yield outcome
    for key in awaited:
        yield key, FusionError(f"It did not end within {seconds:g} s.")
