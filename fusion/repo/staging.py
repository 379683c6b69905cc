"""Bringing a worktree's index up to date with its files.

`git add` and `git status` are avoided: they start git inside any nested repository, with config that an agent wrote.
"""

import os
from collections.abc import Iterable

from fusion.repo.worktree import Worktree

LARGE_FOLDER = 200


def changed(worktree: Worktree) -> list[bytes]:
    """Files that differ from the index. Copied private files never count, whatever .gitignore has come to say."""
    private = set(worktree.noted("private").split(b"\0"))
    listed = dict.fromkeys(worktree.listed("--modified", "--others"))
    return [path for path in listed if not path.endswith(b"/") and path not in private]


def stage(worktree: Worktree) -> list[str]:
    paths = changed(worktree)
    _update_index(worktree, paths, "--add", "--remove", "--replace")
    return [os.fsdecode(path) for path in paths]


def unstage_ignored(worktree: Worktree, base: str) -> None:
    """Forget files that were added since `base` and have come to be ignored."""
    added = worktree.git("diff-index", "--cached", "--diff-filter=A", "--name-only", "-z", base).fields
    _update_index(worktree, set(added) & set(worktree.listed("--cached", "--ignored")), "--force-remove")


def exclude_new_files(worktree: Worktree) -> None:
    """One by one, so that work can still be added beside them. Only a large folder is excluded as a whole."""
    files = worktree.listed("--others")
    for entry in worktree.listed("--others", "--directory", "--no-empty-directory"):
        inside = [path for path in files if path.startswith(entry)] if entry.endswith(b"/") else [entry]
        worktree.exclude(inside if len(inside) <= LARGE_FOLDER else [entry])


def nested_repositories(worktree: Worktree) -> list[str]:
    """Folders with a .git of their own, whose files no commit here can hold."""
    return [path.decode(errors="replace") for path in worktree.listed("--others") if path.endswith(b"/")]


def _update_index(worktree: Worktree, paths: Iterable[bytes], *options: str) -> None:
    if listing := b"".join(path + b"\0" for path in sorted(paths)):
        worktree.git("update-index", *options, "-z", "--stdin", stdin=listing)
