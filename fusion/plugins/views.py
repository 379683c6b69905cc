"""What a plugin is given and what it gives back. Plugins depend on these, so they only ever gain fields."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from markupsafe import Markup

from fusion.errors import BadInput

if TYPE_CHECKING:
    from fusion.plugins.context import Context

Own = TypeVar("Own")
Tone = Literal["", "running", "waiting", "failed", "done"]


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    path: str


@dataclass(frozen=True)
class Task:
    """A task as it is now. The values are those of the JSON API."""

    id: str
    title: str
    """Its title, or else the first line of its description."""
    description: str
    priority: str
    column: str
    status: str
    reason: str
    outcome: str | None
    commit: str | None
    workflow: str
    fields: Mapping[str, Any]
    url: str
    """Its page. Empty unless the setting publicUrl is set."""


@dataclass(frozen=True)
class Card:
    """As much of a task as a board loads."""

    id: str
    title: str
    priority: str
    status: str
    outcome: str | None
    commit: str | None
    data: Mapping[str, Any]
    """All that this plugin has put for the task."""


@dataclass(frozen=True)
class Column:
    id: str
    name: str
    role: str
    total: int
    cards: Sequence[Card]
    """Those on the page."""


@dataclass(frozen=True)
class AgentRun:
    """One agent at work without a break. After a pause or a wait it starts again."""

    subject: str
    """A task's id, or the name of other work, such as research-3."""
    role: str
    model: str
    ending: Literal["", "finished", "interrupted"]
    seconds: float


@dataclass(frozen=True)
class Request:
    method: str
    query: Mapping[str, str]
    form: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body or b"{}")
        except (ValueError, RecursionError) as error:
            raise BadInput(f"The body is not JSON: {error}.", "BAD_JSON") from None


@dataclass(frozen=True)
class Response:
    body: str | bytes = ""
    status: int = 200
    content_type: str = "text/plain; charset=utf-8"

    def __post_init__(self) -> None:
        if not (
            isinstance(self.body, str | bytes) and self.status in range(200, 600) and self.content_type.isprintable()
        ):
            raise TypeError("A Response takes text or bytes, then a status, then a content type")


@dataclass(frozen=True)
class Toast:
    """A page's button shows it. A program gets {"message": …}."""

    message: str


@dataclass(frozen=True)
class Ran:
    passed: bool
    output: str


@dataclass(frozen=True)
class Step(Generic[Own]):
    """A task's visit to a node."""

    task: Task
    options: Own
    values: Mapping[str, Any]
    """What earlier nodes have left, by their ids."""
    shell: Callable[[str], Ran] = field(repr=False)
    """Runs a command in the task's worktree, in the sandbox. What it changes is undone."""


@dataclass(frozen=True)
class Outcome:
    success: bool
    note: str = ""
    """For the timeline, and for later nodes. After a failure the next agent gets it too."""
    value: str | None = None
    """Chooses the edge outcome:VALUE."""


class NotYet(Exception):
    """Raised by a node. Its card says `reason`, and it runs again after `seconds`."""

    def __init__(self, reason: str, seconds: float = 60) -> None:
        super().__init__(reason)
        self.reason, self.seconds = reason, seconds


@dataclass(frozen=True)
class Dependency:
    module: ModuleType
    ctx: "Context"
    """Its own, to pass to its functions."""


@dataclass(frozen=True)
class Search:
    question: str
    queries: Sequence[str]
    most: int


def html(template: str, *values: object, **named: object) -> Markup:
    """Like `str.format`, but each value is escaped unless it is HTML already."""
    return Markup(template).format(*values, **named)


def badge(text: object, tone: Tone = "") -> Markup:
    return html('<span class="tag {}">{}</span>', tone, text)
