"""What can be done on a page, written as one line. Workflows and agents use the same words."""

import re
from dataclasses import dataclass

from fusion.text import one_line

KEYS = {"Enter": 13, "Tab": 9, "Escape": 27, "Backspace": 8, "ArrowUp": 38, "ArrowDown": 40}
FORMS = f"open /PATH, click TARGET, fill TARGET with TEXT, wait for TEXT, or press one of {', '.join(KEYS)}"

_WORDS = r"""(?:"([^"]+)"|(\S.*?))"""
_GRAMMAR = {
    "open": r"(/\S*)",
    "click": _WORDS,
    "fill": rf"{_WORDS}(?<=\S)\s+with\s+(?:\"([^\"]*)\"|(\S.*))",
    "wait": rf"(?:for\s+)?{_WORDS}",
    "press": f"({'|'.join(KEYS)})",
}


@dataclass(frozen=True)
class Action:
    verb: str
    target: str
    text: str = ""


def parse(line: str) -> Action:
    """Raises ValueError, which is what the options of a node are refused with."""
    verb, rest = (*line.strip().split(None, 1), "", "")[:2]
    if verb.lower() in _GRAMMAR and (found := re.fullmatch(_GRAMMAR[verb.lower()], rest, re.IGNORECASE | re.ASCII)):
        return Action(verb.lower(), *(each for each in found.groups() if each is not None))
    raise ValueError(f"cannot do “{one_line(line, 60)}”. Write {FORMS}")
