"""Whether two plans' file scopes could name the same file."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_WILD = re.compile(r"[*?]")


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> str | None:
    """One of our entries that may meet one of theirs. In doubt they meet: the cost is only a wait."""
    others = [_plain(entry) for entry in theirs]
    return next((entry for entry in ours if any(_meet(_plain(entry), other) for other in others)), None)


def covers(entry: str, path: str) -> bool:
    """An entry is a path, a folder or a glob. Brackets are plain characters, as in `app/[id]/page.tsx`."""
    pattern = _plain(entry).replace("[", "[[]").replace("**/", "*")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _plain(entry: str) -> str:
    entry = re.sub(r"\{[^}]*\}", "*", entry.strip().removeprefix("./").strip("/"))
    return "*" if entry in ("", ".") else entry


def _meet(one: str, other: str) -> bool:
    if not _WILD.search(one):
        return covers(other, one) or other.startswith(f"{one}/") or _may_be_inside(one, other)
    if not _WILD.search(other):
        return _meet(other, one)
    (start, *_, end), (other_start, *_, other_end) = _WILD.split(one), _WILD.split(other)
    end, other_end = end.lstrip("/"), other_end.lstrip("/")
    starts_agree = start.startswith(other_start) or other_start.startswith(start)
    return starts_agree and (
        end.endswith(other_end) or other_end.endswith(end) or "." not in end or "." not in other_end
    )


def _may_be_inside(path: str, glob: str) -> bool:
    """A name without an extension may be a folder, in which the glob could match something."""
    return "." not in path.rpartition("/")[2] and bool(_WILD.search(glob)) and _meet(f"{path}/*", glob)
