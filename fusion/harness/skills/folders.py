"""A folder in a commit or on disk. Its subfolders may be links to anywhere, but a file is read only from inside it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Protocol

from fusion.repo.git import Git

LARGEST_FILE = 1_000_000
MOST_FILES = 1_000


class Folder(Protocol):
    @property
    def path(self) -> str:
        """As a person would write it."""

    @property
    def entries(self) -> Sequence[str]: ...

    def subfolders(self) -> Sequence["Folder"]: ...

    def files(self) -> list[str]:
        """At any depth."""

    def read(self, name: str) -> bytes | None:
        """Up to one byte more than LARGEST_FILE. None if that is no file inside the folder."""


@dataclass(frozen=True)
class InCommit:
    git: Git
    commit: str
    path: str
    tree: str

    @classmethod
    def among(cls, git: Git, commit: str, paths: Sequence[str]) -> list["InCommit"]:
        """Those of the paths that are folders."""
        return [cls(git, commit, path, tree) for path, tree in _objects(git, commit, paths, "tree").items()]

    @cached_property
    def entries(self) -> list[str]:
        return self.git("ls-tree", "-z", "--name-only", self.tree).names

    def subfolders(self) -> Sequence[Folder]:
        return self.among(self.git, self.commit, [f"{self.path}/{name}" for name in self.entries if is_shown(name)])

    def files(self) -> list[str]:
        return list(filter(is_shown, self.git("ls-tree", "-r", "-z", "--name-only", self.tree).names))

    def read(self, name: str) -> bytes | None:
        blob = _objects(self.git, self.tree, [name], "blob").get(name)
        return self.git("cat-file", "blob", blob, limit=LARGEST_FILE + 1).raw if blob else None


@dataclass(frozen=True)
class OnDisk:
    place: Path

    @property
    def path(self) -> str:
        return f"~/{self.place.relative_to(Path.home())}" if self.place.is_relative_to(Path.home()) else str(self.place)

    @cached_property
    def entries(self) -> list[str]:
        return sorted(entry.name for entry in self.place.iterdir())

    def subfolders(self) -> Sequence[Folder]:
        return [OnDisk(self.place / name) for name in self.entries if is_shown(name) and (self.place / name).is_dir()]

    def files(self) -> list[str]:
        found = (Path(folder, name) for folder, _, names in os.walk(self.place) for name in names)
        return sorted(islice(filter(is_shown, (str(path.relative_to(self.place)) for path in found)), MOST_FILES))

    def read(self, name: str) -> bytes | None:
        real = Path(os.path.realpath(self.place / name))
        if not (real.is_relative_to(self.place.resolve()) and real.is_file()):
            return None
        with real.open("rb") as file:
            return file.read(LARGEST_FILE + 1)


@dataclass(frozen=True)
class InMemory:
    path: str
    contents: Mapping[str, bytes]

    @property
    def entries(self) -> list[str]:
        return sorted({name.partition("/")[0] for name in self.contents})

    def subfolders(self) -> Sequence[Folder]:
        return []

    def files(self) -> list[str]:
        return sorted(self.contents)

    def read(self, name: str) -> bytes | None:
        return self.contents.get(name)


def is_shown(name: str) -> bool:
    """Leaves out `..`, and with it `.env` and `.git`, which may hold a skill's own keys."""
    return name.isprintable() and all(part and not part.startswith(".") for part in name.split("/"))


def _objects(git: Git, root: str, paths: Sequence[str], kind: str) -> dict[str, str]:
    """Git follows the links that stay inside `root`. For any other it prints a second line, with where it leads."""
    asked = "".join(f"{root}:{path}\n" for path in paths).encode()
    lines = iter(git("cat-file", "--batch-check", "--follow-symlinks", stdin=asked).text.split("\n"))
    found = {}
    for path in paths:
        match next(lines, "").split(" "):
            case ["symlink" | "dangling" | "loop" | "notdir", _]:
                next(lines)
            case [name, its_kind, size] if its_kind == kind and size.isdigit():
                found[path] = name
    return found
