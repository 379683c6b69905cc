"""One file's patch as rows for a table: numbered, and highlighted as the language it is written in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from fusion.tasks.changes import Changes
from fusion.web import markup

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from unidiff.patch import Hunk

LARGEST_PATCH = 400_000


@dataclass(frozen=True)
class Line:
    kind: str  # added, removed, same, or hunk for a heading.
    old: int | None
    new: int | None
    html: Markup | str


def lines(changes: Changes, path: str) -> list[Line] | None:
    """None if it is too large to show."""
    if (patch := changes.patch(path, LARGEST_PATCH)).cut:
        return None
    lexer = markup.lexer_for(filename=path.rpartition("/")[2])
    return [line for hunk in _hunks(patch.text) for line in _rows(hunk, lexer)]


def _hunks(patch: str) -> "Iterator[Hunk]":
    from unidiff.patch import PatchSet

    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        # Only the hunks are wanted, so no file name gets the chance to confuse the parser.
        _, found, hunks = section.partition("\n@@ ")
        if found:
            yield from PatchSet(f"--- a\n+++ b\n@@ {hunks}\n")[0]


def _rows(hunk: "Hunk", lexer: "Lexer | None") -> Iterator[Line]:
    old, new = (
        iter(markup.highlighted([line.value.rstrip("\r\n") for line in side], lexer))
        for side in (hunk.source_lines(), hunk.target_lines())
    )
    yield Line("hunk", None, None, f"@@ -{hunk.source_start} +{hunk.target_start} @@ {hunk.section_header}")
    for line in hunk:
        if line.is_added:
            yield Line("added", None, line.target_line_no, next(new))
        elif line.is_removed:
            yield Line("removed", line.source_line_no, None, next(old))
        elif line.is_context:
            next(old)
            yield Line("same", line.source_line_no, line.target_line_no, next(new))
