"""What a provider is asked, and what it answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from fusion.repo.files import CommitFiles

Item = TypeVar("Item")


@dataclass(frozen=True)
class Inquiry:
    question: str
    queries: Sequence[str]
    """The most general comes first."""
    most: int
    files: CommitFiles
    warn: Callable[[str], None]
    """For trouble that the provider got round. It goes into the run's log."""


@dataclass(frozen=True)
class Hit:
    url: str
    title: str = ""
    text: str | None = None
    """With none, the address is fetched."""


@dataclass(frozen=True)
class Provider:
    name: str
    label: str
    search: Callable[[Inquiry], Sequence[Hit]]
    """The best first. It runs in a thread of its own, and raises FusionError with a sentence when it fails."""
    private: bool = False
    """It sends its queries nowhere, and what it finds must not be sent out."""


def in_turn(lists: Iterable[Sequence[Item]]) -> Iterator[Item]:
    """The first of each, then the second of each."""
    return filter(None, chain.from_iterable(zip_longest(*lists)))
