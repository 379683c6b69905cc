"""The data folder."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path


def home() -> Path:
    chosen = os.environ.get("FUSION_HOME", "")
    if chosen.startswith("/"):
        return _resolved(chosen)
    from platformdirs import user_data_path

    return _resolved(Path(chosen).expanduser().absolute() if chosen else user_data_path("fusion"))


@cache
def _resolved(folder: str | Path) -> Path:
    return Path(folder).resolve()


def private_file(name: str, make: Callable[[], str]) -> str:
    """The text of a file that only this user can read. Processes that race to make it agree on one."""
    path = home() / name
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(make())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
