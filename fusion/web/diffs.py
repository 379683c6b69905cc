"""One file's patch as lines to draw: numbered, highlighted as its language, with the changed words marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby
from typing import TYPE_CHECKING

from markupsafe import Markup

from fusion.tasks.changes import Changes
from fusion.web import markup

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from unidiff.patch import Hunk

LARGEST_PATCH = 400_000
MOST_LINES = 10_000

# Comparing words takes quadratic time, so a file gets only so much of it.
MOST_COMPARED_LINES = 300
MOST_COMPARED_WORDS = 120
LOOK_AHEAD = 4

_WORD = re.compile(r"\w+|\s+|.")


@dataclass
class Line:
    kind: str  # added, removed, same, or hunk for a heading.
    old: int | None
    new: int | None
    html: Markup
    is_unended: bool = False  # The file's last, with no newline.


def lines(changes: Changes, path: str, *, whole: bool = False) -> list[Line] | None:
    """None if it is too large to show."""
    file = changes.file(path)
    if (file.added or 0) + (file.removed or 0) > MOST_LINES:  # Git would work out all of it before it printed any.
        return None
    patch = changes.patch(path, LARGEST_PATCH, whole=whole)
    return None if patch.cut or patch.raw.count(b"\n") > MOST_LINES else of_patch(patch.text, path)


def of_patch(patch: str, path: str) -> list[Line]:
    """`patch` is what git prints for one file. `path` only chooses the language."""
    lexer = markup.lexer_for(filename=path.rpartition("/")[2])
    found = [line for hunk in _hunks(patch) for line in _rows(hunk, lexer)]
    budget = MOST_COMPARED_LINES
    for run in runs(found):
        removed = [line for line in run if line.kind == "removed"][:budget]
        budget -= len(removed)
        _mark_words(removed, [line for line in run if line.kind == "added"])
    return found


def runs(lines: list[Line]) -> list[list[Line]]:
    """Removed lines stand together with those that replace them."""
    return [list(run) for _, run in groupby(lines, lambda line: line.kind in ("added", "removed"))]


def _hunks(patch: str) -> "Iterator[Hunk]":
    from unidiff.patch import PatchSet

    for section in f"\n{patch}".split("\ndiff --git "):
        # Only the hunks are wanted, so no file name gets the chance to confuse the parser.
        _, found, hunks = section.partition("\n@@ ")
        if found:
            yield from PatchSet(f"--- a\n+++ b\n@@ {hunks}\n")[0]


def _rows(hunk: "Hunk", lexer: "Lexer | None") -> list[Line]:
    old, new = (
        iter(markup.highlighted([line.value.rstrip("\r\n") for line in side], lexer))
        for side in (hunk.source_lines(), hunk.target_lines())
    )
    heading = Markup("@@ -{} +{} @@ {}").format(hunk.source_start, hunk.target_start, hunk.section_header)
    rows = [Line("hunk", None, None, heading)]
    for line in hunk:
        if line.is_added:
            rows.append(Line("added", None, line.target_line_no, next(new)))
        elif line.is_removed:
            rows.append(Line("removed", line.source_line_no, None, next(old)))
        elif line.is_context and (line.source_line_no or line.target_line_no):
            next(old)
            rows.append(Line("same", line.source_line_no, line.target_line_no, next(new)))
        elif line.line_type == "\\":
            rows[-1].is_unended = True
    return rows


def _mark_words(removed: list[Line], added: list[Line]) -> None:
    """Each removed line is compared with the next added one that is much like it."""
    start = 0
    for old in removed:
        start += next((n for n, new in enumerate(added[start : start + LOOK_AHEAD], 1) if _mark_pair(old, new)), 0)


def _mark_pair(old: Line, new: Line) -> bool:
    before, after = (_WORD.findall(markup.text_of(line.html)) for line in (old, new))
    if max(len(before), len(after)) > MOST_COMPARED_WORDS:
        return False
    steps = SequenceMatcher(str.isspace, before, after).get_opcodes()
    kept = "".join(word for step, first, last, _, _ in steps if step == "equal" for word in before[first:last])
    if 4 * _ink(kept) < _ink("".join(before + after)):
        return False
    edits = [step for step in steps if step[0] != "equal"]
    for line, words, ranges in ((old, before, [e[1:3] for e in edits]), (new, after, [e[3:5] for e in edits])):
        offsets = [0, *accumulate(map(len, words))]
        line.html = markup.marked(line.html, [(offsets[first], offsets[last]) for first, last in ranges])
    return True


def _ink(text: str) -> int:
    return len("".join(text.split()))
