"""What Fusion asks of GitHub or GitLab, and the answers in its own terms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from fusion.forges.client import Client

MOST_ISSUES = 1000


class State(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"
    WITHDRAWN = "withdrawn"  # Closed by Fusion, since its task was put away.


class Result(StrEnum):
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    STOPPED = "stopped"  # Cancelled, or waiting for a person. No change to the code would mend it.


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    author: str
    labels: list[str]
    url: str


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    state: State
    head: str
    base: str
    commit: str | None  # What its merge put on the base.
    is_draft: bool
    is_stale: bool  # It conflicts with its base, or the repository demands that it be up to date.
    mergeability: str  # The forge's own word. A change of it is a reason to look again.


@dataclass(frozen=True)
class Check:
    key: str  # New for each run.
    name: str
    result: Result
    url: str
    summary: str = ""
    job: int | None = None  # If it has a log.


@dataclass(frozen=True)
class Review:
    author: str
    approves: bool  # If not, it asks for changes.
    commit: str


@dataclass(frozen=True)
class Remark:
    key: str
    author: str
    text: str
    path: str = ""
    line: int = 0


class Forge(ABC):
    """One repository."""

    name: ClassVar[str]
    noun: ClassVar[str]
    sign: ClassVar[str]  # Before a pull request's number.
    client: Client

    @abstractmethod
    def __init__(self, url: str, repository: str, token: str) -> None: ...

    @abstractmethod
    def account(self) -> str:
        """Whose token it is. Raises unless the token can see the repository."""

    @abstractmethod
    def can_write(self, author: str) -> bool: ...

    @abstractmethod
    def issues(self, label: str = "") -> list[Issue]:
        """The open ones, newest first, up to MOST_ISSUES."""

    @abstractmethod
    def issue(self, number: int) -> Issue: ...

    @abstractmethod
    def close_issue(self, number: int) -> None: ...

    @abstractmethod
    def comments(self, number: int, *, of_issue: bool = False) -> list[str]: ...

    @abstractmethod
    def comment(self, number: int, text: str, *, of_issue: bool = False) -> None: ...

    @abstractmethod
    def find_pull(self, branch: str) -> Pull | None:
        """The open one from this branch of the repository itself."""

    @abstractmethod
    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull: ...

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    @abstractmethod
    def set_open(self, number: int, is_open: bool) -> None: ...

    @abstractmethod
    def checks(self, pull: Pull) -> list[Check]:
        """Of its head, less those that were skipped or may fail."""

    @abstractmethod
    def log(self, job: int) -> str:
        """Its useful end."""

    @abstractmethod
    def discussion(self, pull: Pull) -> tuple[list[Review], list[Remark]]:
        """Each reviewer's standing verdict, and what anyone has said that may ask for a change."""

    @abstractmethod
    def merge(self, number: int, head: str, message: str) -> None:
        """Squashed, where the repository allows it. Raises unless `head` is still the head."""

    @classmethod
    def title(cls, number: int | None) -> str:
        return f"{cls.noun} {cls.sign}{number}"
