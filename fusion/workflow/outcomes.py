"""How a visit to a node ends: with an outcome to route on, or held for a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


@dataclass(frozen=True)
class Outcome:
    success: bool
    note: str = ""  # A sentence for the timeline.
    value: str | None = None
    patch: Mapping[str, Any] = field(default_factory=dict)  # Merged into the task's context.
    judged: str = ""  # Identifies the work that was found wanting, so that a second identical try ends the loop.
    landed: str | None = None


class Ask(StrEnum):
    """What a held card needs from a person."""

    START = "start"
    APPROVAL = "approval"
    MERGE = "merge"
    ANSWER = "answer"
    NETWORK = "network"
    PERMISSION = "permission"
    SANDBOX = "sandbox"
    MODEL = "model"
    BUDGET = "budget"
    SETUP = "setup"
    TARGET = "target"
    CHECKOUT = "checkout"
    DECISION = "decision"
    ERROR = "error"


class Hold(Exception):
    """Raised from any depth of a node's run. The cursor stays, and the card says `reason`.

    With no `ask` it waits for something other than a person: it stays queued, and must give `recheck_in`.
    """

    def __init__(
        self, ask: Ask | None, reason: str, *, patch: Mapping[str, Any] | None = None, recheck_in: float | None = None
    ) -> None:
        super().__init__(reason)
        self.ask, self.reason, self.patch, self.recheck_in = ask, reason, patch or {}, recheck_in
