"""One engine per data folder. The kernel drops the lock however its holder dies."""

import fcntl
import time
from typing import IO

from fusion.errors import WrongState
from fusion.store.home import home


def claim(patience: float = 3.0) -> IO[str]:
    """Held until the file is closed. Waits a little, since an engine that was just killed may not be gone yet."""
    deadline = time.monotonic() + patience
    while not (lock := _lock(fcntl.LOCK_EX)):
        if time.monotonic() > deadline:
            raise WrongState(f"Fusion is already running on {home()}. Stop it, or set FUSION_HOME to another folder.")
        time.sleep(0.02)
    return lock


def engine_is_up() -> bool:
    """On this machine, or on any that shares the board."""
    from fusion.store import nodes

    return engine_is_here() or bool(nodes.live())


def engine_is_here() -> bool:
    if lock := _lock(fcntl.LOCK_SH):
        lock.close()
    return lock is None


def _lock(mode: int) -> IO[str] | None:
    file = (home() / "engine.lock").open("a")
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
