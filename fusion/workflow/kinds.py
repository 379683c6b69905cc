"""The registry of node kinds. The pipeline fills it; this package never names a runner."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from fusion.workflow.outcomes import Outcome


class Lane(StrEnum):
    """What a node needs before it may start."""

    SLOT = "slot"
    AGENT = "agent"  # A slot and a model.
    WORK = "work"  # A slot, a model, and the turn to change the files in its scope.
    LANDING = "landing"  # To be the project's only landing. It takes no slot.


@dataclass(frozen=True)
class NodeKind:
    lane: Lane
    run: Callable[[Any], Outcome]
    agent: str = ""  # Whose model it needs.


KINDS: dict[str, NodeKind] = {}

Runner = TypeVar("Runner", bound=Callable[[Any], Outcome])


def node_kind(name: str, lane: Lane, *, agent: str = "") -> Callable[[Runner], Runner]:
    def register(run: Runner) -> Runner:
        KINDS[name] = NodeKind(lane, run, agent)
        return run

    return register
