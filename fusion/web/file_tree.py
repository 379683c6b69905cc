"""Changed files in their folders. A folder that holds only another is shown with it, as `src/app`."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from os.path import commonpath

from fusion.repo.diffs import FileChange


@dataclass(frozen=True)
class Folder:
    path: str
    name: str
    entries: "list[Folder | FileChange]"


def of(files: Sequence[FileChange], within: str = "") -> list[Folder | FileChange]:
    """`files` are in git's order, which keeps those of a folder together."""
    entries: list[Folder | FileChange] = []
    for (_, is_folder), group in groupby(files, lambda file: file.path.removeprefix(within).partition("/")[:2]):
        inside = list(group)
        if is_folder:
            path = commonpath([file.path.rpartition("/")[0] for file in inside]) + "/"
            entries.append(Folder(path, path.removeprefix(within)[:-1], of(inside, path)))
        else:
            entries += inside
    return entries


def anchor(path: str) -> str:
    """An HTML id that stays the same while the file changes."""
    return f"path-{sha256(path.encode()).hexdigest()[:12]}"
