"""What an agent is asked to do, and with what."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from fusion.harness import exhibits
from fusion.harness.tools import A, Tool

Inbox = Callable[[int], list[tuple[int, str]]]
"""Messages from a person that are newer than a given id, with their ids."""


@dataclass(frozen=True)
class Brief(Generic[A]):
    role: str
    key: str
    """Briefs with the same subject and key share a conversation."""
    request: int
    """Running a brief again with the same number resumes it. A new number adds `follow_up` to the conversation."""
    instructions: str
    opening: Callable[[], str]
    follow_up: str
    tools: Sequence[Tool[Any]]
    finish: Tool[A]
    inbox: Inbox
    spending_since: float
    """The subject's own budget counts the calls made from this time on."""
    spends_with: Sequence[str] = ()
    """Subjects whose calls count against that budget too."""
    after_change: Callable[[str], None] = lambda action: None
    may_just_stop: bool = False
    """An ACP agent that ends its turn has finished, and its last words are the result's `summary`."""
    only_talks: bool = False
    """The same holds for the built-in agent, once it answers with words alone."""
    allowed: Sequence[str] = ()
    """The permission requests that a person has granted."""
    exhibit: exhibits.Finder = exhibits.none
    """The image or PDF that a mark in the conversation stands for."""
    idle_tools: Callable[[], Collection[str]] = tuple
    """The names of tools that have nothing to work on just now, and so are not worth their bytes in a request."""
    payer: str = ""
    """Whose budget its calls count against as well."""
    afford: Callable[[float, int], None] = lambda dollars, tokens: None
    """Raises OverBudget unless the payer has room for a call of this size, in the transaction that books it."""
    no_acp: str = ""
    """Why an ACP agent, whose own tools Fusion cannot hold back, may not take it."""


class NeedsReply(Exception):
    """A tool cannot answer until a person has. If one writes back, `instead` is its answer."""

    def __init__(self, meanwhile: Exception, instead: str) -> None:
        super().__init__(instead)
        self.meanwhile, self.instead = meanwhile, instead
