"""The registry of node kinds. The pipeline and features fill it; this package never names a runner."""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, replace
from enum import StrEnum
from typing import Any, TypeVar

from fusion.workflow.graph import END, Declared, Node
from fusion.workflow.outcomes import Ask, Hold, Outcome


class Lane(StrEnum):
    """What a node needs before it may start."""

    SLOT = "slot"
    AGENT = "agent"  # A slot and a model.
    WORK = "work"  # A slot, a model if it has an agent, and the turn to change the files in its scope.
    LANDING = "landing"  # To be the project's only landing. It takes no slot.


@dataclass(frozen=True)
class Options(Declared):
    """A kind declares its options in a subclass. Validation, the editor's form and the reference follow from it."""

    def needs(self) -> tuple[Lane, str] | None:
        """The lane and the agent, where they depend on the options."""
        return None


def option(help: str, default: Any = MISSING, *, is_command: bool = False) -> Any:
    """A command runs only once a person has written or approved it."""
    return field(default=default, kw_only=True, metadata={"help": help, "is_command": is_command})


@dataclass(frozen=True)
class NodeKind:
    lane: Lane
    run: Callable[[Any], Outcome]
    agent: str = ""  # Whose model it needs.
    options: type[Options] = Options
    yields: tuple[str, ...] = ("success",)  # As edges name them. Options and scripts may add values.
    essential: bool = False  # It can be neither optional nor inside a branch.
    asks: bool = False  # It waits for the user, so fast mode keeps it.
    lands: bool = False

    @property
    def summary(self) -> str:
        return " ".join((self.run.__doc__ or "").split())


KINDS: dict[str, NodeKind] = {}

Runner = TypeVar("Runner", bound=Callable[[Any], Outcome])


def node_kind(name: str, lane: Lane, **more: Any) -> Callable[[Runner], Runner]:
    """`more` gives the other fields of NodeKind. The runner's docstring describes the kind to users."""

    def register(run: Runner) -> Runner:
        KINDS[name] = NodeKind(lane, run, **more)
        return run

    return register


def kind_of(node: Node) -> NodeKind:
    """With the needs that its options give it. A task may outlive the plugin that brought a kind."""
    if not (kind := KINDS.get(node.kind)):
        return _END if node.kind == END else _GONE
    needs = kind.options(**node.options).needs() if kind.options.needs is not Options.needs else None
    return replace(kind, lane=needs[0], agent=needs[1]) if needs else kind


def _gone(visit: Any) -> Outcome:
    raise Hold(Ask.ERROR, f"There is no node kind {visit.node.kind}. Enable the plugin that brings it, and try again.")


_GONE = NodeKind(Lane.SLOT, _gone)
_END = replace(_GONE, yields=(), essential=True)
