"""Images and PDFs that an agent is shown.

A conversation stores only a mark for each, in its text. The bytes are put beside the mark as a request leaves, so they
are never stored again, counted as text or summarised.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING

from fusion.harness import prompts
from fusion.harness.transcript import Said
from fusion.store import events

if TYPE_CHECKING:
    from fusion.harness.minutes import Minutes

UNSEEN = "task:unseen"
MOST_PIECES = 20
MOST_BYTES = 12_000_000  # A third more in base64, and Gemini takes 20 MB a request.

_MARK = re.compile(r'<attachment name="([^"]+)"/>')


class Medium(StrEnum):
    PDF = "PDFs"
    IMAGE = "images"


@dataclass(frozen=True)
class Piece:
    media_type: str
    data: bytes
    tokens: int


@dataclass(frozen=True)
class Exhibit:
    name: str
    medium: Medium
    pieces: Sequence[Piece]
    """A tall image has several. A PDF that is too long to show has none."""


Finder = Callable[[str], Exhibit | None]


class ShownTooMuch(Exception):
    """The request is worth sending again, now that it will hold less."""


def none(name: str) -> None:
    """The finder of a conversation that has no exhibits."""


def mark(name: str) -> str:
    return f'<attachment name="{name}"/>'


class Showcase:
    """What the agents of one run are shown, and what each has turned out not to take."""

    def __init__(self, minutes: "Minutes", find: Finder) -> None:
        self.minutes, self._find = minutes, cache(find)
        self._withheld: set[tuple[str, Medium]] = set()
        self.shown: list[Exhibit] = []  # In the last request.

    def choose(self, texts: Sequence[str], viewer: str, takes: set[Medium]) -> list[list[Piece | str]]:
        """What is to follow each text. An exhibit goes with its last mark, and the latest have first claim on room."""
        additions: list[list[Piece | str]] = [[] for _ in texts]
        places = {name: index for index, text in enumerate(texts) for name in _MARK.findall(text)}
        self.shown = []
        for name, index in sorted(places.items(), key=lambda place: -place[1]):
            if not (exhibit := self._find(name)):
                continue
            if exhibit.medium is Medium.IMAGE and Medium.IMAGE not in takes:
                self.withhold(viewer, Medium.IMAGE, f"{viewer} takes no images.")
            pieces = [piece for each in (*self.shown, exhibit) for piece in each.pieces]
            fits = len(pieces) <= MOST_PIECES and sum(len(piece.data) for piece in pieces) <= MOST_BYTES
            is_taken = exhibit.medium in takes and (viewer, exhibit.medium) not in self._withheld
            if is_taken and fits and exhibit.pieces:
                self.shown.append(exhibit)
                additions[index] += [f"{name}:", *exhibit.pieces]
            else:
                additions[index].append(prompts.render("unshown", exhibit=exhibit, is_taken=is_taken))
        return additions

    def show_less(self, viewer: str, cause: str) -> bool:
        """After a request that failed. PDFs go first, since their text can still be read."""
        medium = next((each for each in Medium if any(shown.medium is each for shown in self.shown)), None)
        if medium:
            self.withhold(viewer, medium, cause)
        return bool(medium)

    def withhold(self, viewer: str, medium: Medium, cause: str) -> None:
        if (viewer, medium) in self._withheld:
            return
        self._withheld.add((viewer, medium))
        job, text = self.minutes.attempt.job, f"The {self.minutes.brief.role} goes on without seeing the {medium}."
        with self.minutes.storing():
            self.minutes.transcript.add(Said.NOTE, f"{text} {cause}", "Warning")
            events.record(UNSEEN, f"{text} {cause}", job.project_id, job.subject)
