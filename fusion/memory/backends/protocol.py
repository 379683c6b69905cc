"""What a backend is given, what it does, and how it refuses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fusion.errors import FusionError, WrongState
from fusion.memory.passages import Passage


@dataclass(frozen=True)
class Root:
    key: str
    """Tells this memory from all others."""
    base: Path
    inside: Path
    """The folder, relative to `base`. No link is followed on this part of the way."""
    cache: Path
    """A folder for what can be built again."""

    @property
    def path(self) -> Path:
        return self.base / self.inside


class Store(Protocol):
    def names(self) -> list[str]:
        """Of the files that are not empty."""

    def read(self, name: str) -> str:
        """With plain newlines. A missing file is empty."""

    def write(self, name: str, text: str, was: str) -> None:
        """All or nothing. Raises Changed unless the file still reads `was`."""

    def search(self, words: list[str], limit: int) -> list[Passage]:
        """Passages with any of the words, the best first."""


class Backend(Store, Protocol):
    writable: bool


class Changed(WrongState):
    code = "MEMORY_CHANGED"

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was changed meanwhile, and is left as it is. Start again from what it says now.")


class ReadOnly(WrongState):
    code = "MEMORY_READ_ONLY"


class Unavailable(FusionError):
    code = "MEMORY_UNAVAILABLE"
    status = 503


class OverQuota(FusionError):
    code = "MEMORY_OVER_QUOTA"
    status = 413
