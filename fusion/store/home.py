"""The data folder."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("FUSION_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("fusion").resolve()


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
