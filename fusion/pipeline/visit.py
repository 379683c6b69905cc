"""All that a node runner is given. Runners decide; primitives act."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from fusion.store.settings import Settings


class Verdict(StrEnum):
    APPROVE = "APPROVE"
    REVISE = "REVISE"
    RETHINK = "RETHINK"
    UNAVAILABLE = "UNAVAILABLE"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    notes: str
    judged: str = ""


@dataclass(frozen=True)
class Work:
    summary: str
    subject: str
    changed: bool


@dataclass(frozen=True)
class Tested:
    passed: bool
    tree: str
    command: str
    ending: str
    output: str
    was_setup: bool = False
    red_target: str | None = None  # The target's tip, if it fails without the task's work too.


@dataclass(frozen=True)
class Rejected:
    """By the commit hooks."""

    check: Tested


@dataclass(frozen=True)
class Inspected:
    rejection: Tested | None
    outside_scope: list[str]
    flags: list[str]
    tree: str


@dataclass(frozen=True)
class Landed:
    commit: str


@dataclass(frozen=True)
class Conflicted:
    files: list[str]
    report: str
    tree: str


class Missed(StrEnum):
    """Why a landing did not happen, when the work itself is not at fault."""

    TARGET_MOVED = "target-moved"
    NEW_MESSAGE = "new-message"
    TARGET_IS_RED = "target-is-red"
    ALREADY_THERE = "already-there"
    NOTHING_TO_LAND = "nothing-to-land"


@dataclass(frozen=True)
class Primitives:
    plan: Callable[[str], int]
    """Given feedback, has a plan made and stored. Returns how many steps it has."""
    review_plan: Callable[[], Judgement]
    start_race: Callable[[], int]
    judge_race: Callable[[], str | None]
    prepare: Callable[[], object]
    execute: Callable[[str], Work]
    inspect: Callable[[], Inspected]
    """Runs the commit hooks, and flags what looks wrong."""
    test: Callable[[], Tested]
    review_code: Callable[[], Judgement]
    set_aside: Callable[[], Mapping[str, Any]]
    """Keeps the work under a ref and empties the branch. Returns the context for a fresh start."""
    land: Callable[[], Landed | Conflicted | Rejected | Tested | Missed]
    target_tip: Callable[[], str]
    feedback: Callable[..., str]
    """Renders a prompt from config/prompts/feedback."""


@dataclass(frozen=True)
class Visit:
    context: Mapping[str, Any]
    settings: Settings
    do: Primitives
    run: Any = None  # The attempt's `Run`, for the node of a feature, which brings its own primitives.

    @property
    def feedback(self) -> str:
        """What the next agent has to deal with."""
        return str(self.context.get("feedback", ""))


def why_not_automatic(settings: Settings) -> str | None:
    if not settings.test_command:
        return "Reviewed, but untested: there is no test command. Landing it is your decision."
    return None if settings.auto_merge else "Reviewed and ready. Automatic landing is off, so it waits for you."
