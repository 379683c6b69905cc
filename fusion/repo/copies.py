"""Untracked files of the user's checkout, such as `.env`, that a worktree needs and must never commit."""

import os
import shutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from fusion.repo.git import Git
from fusion.repo.worktree import Worktree
from fusion.store import events
from fusion.store.events import Area
from fusion.text import listed

LISTING = ".worktreeinclude"


def copy_in(worktree: Worktree, patterns: Sequence[str]) -> None:
    """`patterns` and those in the checkout's listing are in gitignore's syntax."""
    repository = worktree.repository
    root = Path(repository.project.path)
    patterns = [*_listed_in(root), *map(str.strip, patterns)]
    # For a workspace, the umbrella's empty index makes every file untracked, and git does not enter the members.
    loose = {"GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": str(root)} if repository.is_umbrella else {}
    wanted = _matching(Git(root, loose), patterns)
    for member in repository.members:
        theirs = [*_listed_in(member.git.folder), *(_seen_from(member.path, each) for each in patterns)]
        wanted += [os.fsencode(member.prefix) + path for path in _matching(member.git, theirs)]
    if not wanted:
        return
    private = set(filter(None, worktree.noted("private").split(b"\0")))
    places = {path: place for path in wanted if (place := worktree.inside(path))}
    # A file that is already there, and is not an earlier copy, belongs to the commit or to the agent.
    places = {path: place for path, place in places.items() if path in private or not place.exists()}
    worktree.note("private").write_bytes(b"\0".join({*private, *places}))
    worktree.exclude(places)
    copied = []
    for path, place in places.items():
        source = root / os.fsdecode(path)
        if source.is_file() and not (place.exists() and place.stat().st_mtime >= source.stat().st_mtime):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            shutil.copy2(source, place)
            copied.append(os.fsdecode(path))
    if copied:
        events.audit(Area.FILE, "copied", f"Copied {listed(copied)} into {worktree.path}", paths=copied[:1000])


def _listed_in(folder: Path) -> list[str]:
    listing = folder / LISTING
    return list(map(str.strip, listing.read_text("utf-8-sig", "replace").splitlines())) if listing.is_file() else []


def _matching(git: Git, patterns: Sequence[str]) -> list[bytes]:
    options = [f"--exclude={each}" for each in patterns if each and not each.startswith("#")]
    found = git("ls-files", "-z", "--others", "--ignored", *options).fields if options else []
    return [path for path in found if path[-1:] != b"/"]


def _seen_from(folder: str, pattern: str) -> str:
    """A pattern that was written for the folder above, or nothing if it matches only elsewhere."""
    if "/" not in pattern.rstrip("/") or pattern.startswith("#"):
        return pattern
    sign, parts = "!" * pattern.startswith("!"), pattern.removeprefix("!").removeprefix("/").split("/")
    for name in folder.split("/"):
        if parts[:1] in ([], [""], ["**"]):
            break
        if not fnmatchcase(name, parts.pop(0)):
            return ""
    return f"{sign}/{'/'.join(parts) or '**'}"
