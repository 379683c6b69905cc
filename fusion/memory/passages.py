"""Markdown as passages: a paragraph, or an item of a list with all that is nested in it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from fusion.text import printable

LONGEST = 900

_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(r"([-*+•]|\d{1,9}[.)]) ")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_PIECE = re.compile(rf"\S.{{0,{LONGEST - 1}}}(?=\s|\Z)|\S{{{LONGEST}}}", re.DOTALL)


@dataclass(frozen=True)
class Passage:
    file: str
    line: int
    heading: str
    text: str

    @property
    def identity(self) -> tuple[str, str]:
        """It outlasts a move to another line, but not an edit."""
        return self.heading, self.text

    @property
    def source(self) -> str:
        return self.file if self.heading in self.file else f"{self.file}, {self.heading}"


def of(file: str, text: str) -> list[Passage]:
    lines, spans = text.split("\n"), {}
    heading, fence, start, last = "", "", 0, 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not fence and _HEADING.match(line):
            heading, start = line.lstrip("#").strip()[:100], 0
            continue
        goes_on = fence or line[0].isspace() or (number == last + 1 and not _ITEM.match(line))
        start, last = start if start and goes_on else number, number
        spans[start] = heading, last
        if mark := _FENCE.match(line):
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
    return [Passage(file, start, under, "\n".join(lines[start - 1 : end])) for start, (under, end) in spans.items()]


def short(file: str, text: str) -> Iterator[Passage]:
    """The same, with long ones in pieces that fit into a prompt."""
    for whole in of(file, text):
        line, counted = whole.line, 0
        for piece in _PIECE.finditer(whole.text):
            line, counted = line + whole.text.count("\n", counted, piece.start()), piece.start()
            yield Passage(file, line, whole.heading, piece[0].rstrip())


def flat(text: str) -> str:
    """As one line, in which it cannot pass for a heading or for another's note."""
    return " ".join(printable(text).split())


def unmarked(item: str) -> str:
    """Without its bullet or number."""
    return item[mark.end() if (mark := _ITEM.match(item)) else 0 :].strip()


def with_items(text: str, heading: str, items: Sequence[str]) -> str:
    """With those that it does not have yet, as a list at the end of the section with this heading line."""
    lines = text.rstrip().split("\n") if text.strip() else []
    known = set(lines)
    if not (new := [line for line in dict.fromkeys(f"- {flat(item)}" for item in items) if line not in known]):
        return text
    if heading not in known:
        return "\n".join([*lines, *[""] * bool(lines), heading, "", *new, ""])
    section = [each for each in of("", text) if each.heading == heading.lstrip("# ")]
    end = section[-1].line + section[-1].text.count("\n") if section else lines.index(heading) + 1
    return "\n".join([*lines[:end], *new, *lines[end:], ""])


def without(text: str, unwanted: Collection[tuple[str, str]]) -> str:
    gone = [each for each in of("", text) if each.identity in unwanted]
    numbers = {each.line + offset for each in gone for offset in range(each.text.count("\n") + 1)}
    return "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in numbers)
