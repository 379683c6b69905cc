"""Fitting text of any length into a sentence, a card or a prompt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def printable(text: str) -> str:
    """Without colour codes and control characters, which would act on a terminal. Tabs and newlines stay."""
    return _CONTROLS.sub("", text)


def visible(text: str) -> str:
    """Also without tag characters, variation selectors and the like, which models read and no page draws."""
    return "".join(each for each in _SELECTORS.sub("", printable(text)) if unicodedata.category(each) != "Cf")


def one_line(text: str, limit: int = 120) -> str:
    """The first line that has words, cut to `limit` characters."""
    first = text.lstrip().partition("\n")[0]
    line = " ".join(printable(first[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def clipped(text: str, limit: int) -> str:
    """The start and the end, which is where commands put what matters."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[head - limit :]}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a`, `a and b`, or `a, b and 7 more`."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@cache
def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
