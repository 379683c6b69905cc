"""Untracked files of the user's checkout, such as `.env`, that a worktree needs and must never commit."""

import os
import shutil
from collections.abc import Sequence

from fusion.repo.worktree import Worktree
from fusion.store import events
from fusion.store.events import Area
from fusion.text import listed

LISTING = ".worktreeinclude"


def copy_in(worktree: Worktree, patterns: Sequence[str]) -> None:
    """`patterns` and those in the checkout's listing are in gitignore's syntax."""
    git = worktree.repository.git
    if (listing := git.folder / LISTING).is_file():
        patterns = [*listing.read_text("utf-8-sig", "replace").splitlines(), *patterns]
    options = [f"--exclude={each}" for each in map(str.strip, patterns) if each and not each.startswith("#")]
    if not options:
        return
    wanted = [path for path in git("ls-files", "-z", "--others", "--ignored", *options).fields if path[-1:] != b"/"]
    private = set(filter(None, worktree.noted("private").split(b"\0")))
    places = {path: place for path in wanted if (place := worktree.inside(path))}
    # A file that is already there, and is not an earlier copy, belongs to the commit or to the agent.
    places = {path: place for path, place in places.items() if path in private or not place.exists()}
    worktree.note("private").write_bytes(b"\0".join({*private, *places}))
    worktree.exclude(places)
    copied = []
    for path, place in places.items():
        source = git.folder / os.fsdecode(path)
        if source.is_file() and not (place.exists() and place.stat().st_mtime >= source.stat().st_mtime):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            shutil.copy2(source, place)
            copied.append(os.fsdecode(path))
    if copied:
        events.audit(Area.FILE, "copied", f"Copied {listed(copied)} into {worktree.path}", paths=copied[:1000])
