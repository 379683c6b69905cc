"""The page of a transcript that the address asks for, whoever's it is."""

from functools import lru_cache

from markupsafe import Markup

from fusion.api import exchange
from fusion.harness import transcript
from fusion.harness.transcript import Entry
from fusion.web.pages import ROWS_A_PAGE, part

_PARTS = "tasks/transcript.html"


def page(subject: str, *, expects_more: bool = True) -> tuple[Markup, list[Entry]]:
    """What stands above the entries, and the entries. One that is empty and `expects_more` says so."""
    before = exchange.number("before")
    entries = transcript.latest(subject, ROWS_A_PAGE, before)
    older = entries[0].id if len(entries) == ROWS_A_PAGE else None
    return part(_PARTS, "top", bool(entries) or not expects_more, older, before), entries


def drawn(entry: Entry, speaker: str = "") -> Markup:
    return _drawn(entry.id, speaker or entry.role, entry.kind, entry.title, entry.text)


@lru_cache(4 * ROWS_A_PAGE)
def _drawn(number: int, role: str, kind: str, title: str, text: str) -> Markup:
    return part(_PARTS, "entry", number, role, kind, title, text)
