"""The files of a memory."""

import re
from collections.abc import Collection, Iterable

from fusion.errors import BadInput
from fusion.text import one_line

LONG_TERM = "MEMORY.md"
DREAMS = "DREAMS.md"
INSIGHTS = "memory-insights.md"
AUDIT = "memory-audit.md"
OWN = (LONG_TERM, DREAMS, INSIGHTS, AUDIT)

_NAME = re.compile(r"\w[\w .-]{0,59}\.md")
_DAILY = re.compile(r"\d{4}-\d\d-\d\d\.md")


def is_valid(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def checked(name: str) -> str:
    if not is_valid(name):
        raise BadInput(f"{one_line(name, 70)} is not the name of a memory file, such as {LONG_TERM}.", "BAD_FILE_NAME")
    return name


def daily(names: Iterable[str]) -> list[str]:
    """The newest first."""
    return sorted(filter(_DAILY.fullmatch, names), reverse=True)


def recalled(names: Collection[str]) -> list[str]:
    """The most lasting first. The audit is left out, since it quotes what was pruned."""
    known, notes = set(names), daily(names)
    others = sorted(known - {*OWN, *notes})
    return [name for name in (LONG_TERM, INSIGHTS, *others, *notes, DREAMS) if name in known]
