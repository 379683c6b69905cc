"""Where a memory is kept and how it is searched."""

from collections.abc import Callable
from functools import partial

from fusion.memory.backends.database import usual
from fusion.memory.backends.protocol import Backend, Root, Unavailable
from fusion.memory.backends.qmd import Qmd
from fusion.registry import Registry
from fusion.text import listed, one_line

EVERY = Registry[Callable[[Root], Backend]]({"file": usual, "readonly": partial(usual, writable=False), "qmd": Qmd})
"""Making a backend does nothing slow: it happens for every agent, and inside transactions."""


def named(name: str, root: Root, project_id: int | None) -> Backend:
    if name not in (offered := EVERY.of(project_id)):
        known = listed(list(offered), 20)
        raise Unavailable(f"There is no memory backend {one_line(name, 40)}. There are {known} (memoryBackend).")
    return offered[name](root)
