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
    changed: bool


@dataclass(frozen=True)
class Tested:
    passed: bool
    tree: str
    command: str
    ending: str
    output: str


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
    NOTHING_TO_LAND = "nothing-to-land"


@dataclass(frozen=True)
class Primitives:
    plan: Callable[[str], int]
    """Given feedback, has a plan made and stored. Returns how many steps it has."""
    review_plan: Callable[[], Judgement]
    prepare: Callable[[], object]
    execute: Callable[[str], Work]
    test: Callable[[], Tested]
    review_code: Callable[[], Judgement]
    set_aside: Callable[[], Mapping[str, Any]]
    """Keeps the work under a ref and empties the branch. Returns the context for a fresh start."""
    land: Callable[[], Landed | Conflicted | Tested | Missed]
    feedback: Callable[..., str]
    """Renders a prompt from config/prompts/feedback."""


@dataclass(frozen=True)
class Visit:
    context: Mapping[str, Any]
    settings: Settings
    do: Primitives

    @property
    def feedback(self) -> str:
        """What the next agent has to deal with."""
        return str(self.context.get("feedback", ""))
