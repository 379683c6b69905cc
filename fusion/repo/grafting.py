"""Picking some of a change's files, and making a commit that has only those."""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace

from fusion.repo.git import Git
from fusion.repo.repository import Repository

_DIFF = ("diff-tree", "-r", "--no-renames", "-z")


def matching(git: Git, base: str, head: str, globs: Sequence[str]) -> set[str]:
    """As in .gitignore, a glob with no slash matches at any depth, and a folder's matches all that is in it."""
    whole = (each.lstrip("/") if "/" in each else f"**/{each}" for each in (glob.strip().rstrip("/") for glob in globs))
    pathspecs = [f":(glob){form}" for glob in whole for form in (glob, f"{glob}/**")]
    return set(git(*_DIFF, "--name-only", base, head, "--", *pathspecs).names) if pathspecs else set()


def graft(repository: Repository, base: str, head: str, paths: Collection[str]) -> str:
    """A commit on `base`, in which `paths` are as they are in `head`. No ref holds it."""
    fields, entries = repository.git(*_DIFF, "--raw", base, head).fields, []
    for change, path in zip(fields[::2], fields[1::2], strict=True):
        if path.decode(errors="replace") in paths:
            _, mode, _, blob, _ = change.split()
            entries.append(b"%s %s\t%s\0" % (mode, blob, path))  # A mode of zero removes it.
    with tempfile.TemporaryDirectory(prefix="fusion-") as folder:
        git = replace(repository.git, env={"GIT_INDEX_FILE": f"{folder}{os.sep}index"})
        git("read-tree", base)
        git("update-index", "-z", "--index-info", stdin=b"".join(sorted(entries)))
        return repository.commit(git("write-tree").text, [base], "The old code with the new tests")
