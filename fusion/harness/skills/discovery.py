"""Finding skills: the project's in a commit, and the user's on disk. The nearer ones come first."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from fusion.errors import BadInput
from fusion.harness.skills import skill
from fusion.harness.skills.folders import Folder, InCommit, OnDisk
from fusion.harness.skills.skill import Skill
from fusion.repo.git import Git
from fusion.store.home import home

_SHARED = (".agents", ".claude", ".codex", ".cursor", ".gemini")
IN_REPOSITORY = tuple(f"{each}/skills" for each in (".fusion", *_SHARED, ".github", ".opencode"))
IN_HOME = tuple(f"{each}/skills" for each in (*_SHARED, ".copilot", ".config/agents", ".config/opencode"))
DEEPEST = 3
MOST_FOLDERS = 500


@dataclass(frozen=True)
class Unreadable:
    folder: Folder
    cause: str
    name: str = ""


Finding = Skill | Unreadable


def find(repository: Path, commit: str, prefixes: tuple[str, ...]) -> list[Finding]:
    places = (home() / "skills", *(Path.home() / each for each in IN_HOME))
    on_disk = _under(OnDisk(each) for each in places if os.access(each, os.F_OK))
    return [*_in_commit(repository, commit, prefixes), *on_disk]


@lru_cache(16)
def _in_commit(repository: Path, commit: str, prefixes: tuple[str, ...]) -> list[Finding]:
    places = [prefix + each for prefix in prefixes for each in IN_REPOSITORY]
    return list(_under(InCommit.among(Git(repository), commit, places)))


def _under(roots: Iterable[Folder]) -> Iterator[Finding]:
    for root in roots:
        visits = _walk(root, DEEPEST)
        yield from filter(None, islice(visits, MOST_FOLDERS))
        if list(islice(visits, 1)):
            yield Unreadable(root, f"Only its first {MOST_FOLDERS} folders were searched. Move the others elsewhere.")


def _walk(folder: Folder, depth: int) -> Iterator[Finding | None]:
    """One item for each folder, so that the caller can bound the search."""
    try:
        file = skill.main_file(folder)
        yield skill.read(folder, file) if file else None
        for each in folder.subfolders() if depth and not file else ():
            yield from _walk(each, depth - 1)
    except BadInput as problem:
        yield Unreadable(folder, str(problem))
    except OSError as error:
        yield Unreadable(folder, f"It cannot be read: {error.strerror}.")
