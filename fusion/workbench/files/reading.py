"""What is at a path."""

import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import BinaryIO

from fusion.errors import BadInput, FusionError
from fusion.repo.repository import Repository
from fusion.workbench.files import paths, text
from fusion.workbench.files.paths import Handle
from fusion.workbench.spots import Spot

LARGEST_TEXT = 500_000
MOST_FOUND = 100


class Kind(StrEnum):
    FOLDER = "folder"
    FILE = "file"
    LINK = "link"
    SPECIAL = "special"  # A pipe, a socket or a device.


class Unreadable(StrEnum):
    TOO_LARGE = "too-large"
    BINARY = "binary"
    NOT_UTF8 = "not-utf8"


_KINDS = {stat.S_IFDIR: Kind.FOLDER, stat.S_IFREG: Kind.FILE, stat.S_IFLNK: Kind.LINK}


@dataclass(frozen=True)
class Entry:
    path: str
    kind: Kind
    size: int
    changed_at: float
    target: str | None = None  # Of a link.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> str:
        return self.path.rpartition("/")[0]


@dataclass(frozen=True)
class Contents:
    data: bytes = b""
    text: str | None = None
    unreadable: Unreadable | None = None

    @property
    def version(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:32]


def entry(spot: Spot, path: str) -> Entry:
    with paths.reach(spot, path) as handle:
        return _entry(handle, paths.tidy(path))


def listing(spot: Spot, path: str, start: int, most: int) -> tuple[list[Entry], int]:
    """One page, folders first, and how many there are in all."""
    with paths.reach(spot, path) as handle, handle.entered() as folder, os.scandir(folder) as found:
        folders: list[str] = []
        others: list[str] = []
        for each in found:
            if each.name != ".git":
                (folders if each.is_dir(follow_symlinks=False) else others).append(each.name)
        ordered = sorted(folders, key=str.lower) + sorted(others, key=str.lower)
        entries, prefix = [], paths.names(path)
        for name in map(os.fsencode, ordered[start : start + most]):
            with suppress(FileNotFoundError):
                entries.append(_entry(Handle(folder, name), paths.written(b"/".join([*prefix, name]))))
    return entries, len(ordered)


def find(spot: Spot, query: str) -> list[Entry]:
    """Files whose path has every word, except those that git ignores. A match in the name comes first."""
    listing = ("ls-files", "-z", "--cached", "--others", "--deduplicate", "--exclude-standard")
    gits = {"": spot.git} if spot.task else {each.prefix: each.git for each in Repository(spot.project).sources}
    words, found = query.lower().split()[:10], list[str]()
    for prefix, git in gits.items():
        found += [prefix + name for name in os.fsdecode(git(*listing, timeout=30).raw).split("\0")[:-1]]
    for word in words:
        found = [path for path in found if word in path.lower()]
    last = "".join(words[-1:])
    found.sort(key=lambda path: (last not in path.rpartition("/")[2].lower(), len(path)))
    entries = []
    for path in found[:MOST_FOUND]:
        with suppress(FusionError):  # The index still names files that have been deleted.
            entries.append(entry(spot, paths.written(os.fsencode(path))))
    return entries


def contents(spot: Spot, path: str) -> Contents:
    with paths.reach(spot, path) as handle:
        return contents_at(handle)


def contents_at(handle: Handle) -> Contents:
    with _regular(handle) as file:
        data = file.read(LARGEST_TEXT + 1)
    if b"\0" in data:
        return Contents(unreadable=Unreadable.BINARY)
    if len(data) > LARGEST_TEXT:
        return Contents(unreadable=Unreadable.TOO_LARGE)
    words = text.for_editing(data)
    return Contents(data, words, Unreadable.NOT_UTF8 if words is None else None)


def stream(spot: Spot, path: str) -> BinaryIO:
    with paths.reach(spot, path) as handle:
        return _regular(handle)


def _regular(handle: Handle) -> BinaryIO:
    descriptor = handle.open()
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise BadInput(f"{paths.written(handle.name)} is not a regular file.", "NOT_A_FILE")
    return os.fdopen(descriptor, "rb")


def _entry(handle: Handle, path: str) -> Entry:
    found = handle.stat()
    kind = _KINDS.get(stat.S_IFMT(found.st_mode), Kind.SPECIAL)
    target = paths.written(os.readlink(handle.name, dir_fd=handle.folder)) if kind is Kind.LINK else None
    return Entry(path, kind, found.st_size, found.st_mtime, target)
