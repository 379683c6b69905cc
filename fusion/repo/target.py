"""Moving the target branch forward without disturbing the checkout that it may be in."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fusion.errors import FusionError
from fusion.repo.git import Git
from fusion.repo.repository import Repository
from fusion.text import listed, one_line


class TargetMoved(Exception):
    """The branch is no longer at the commit that the landing was built on."""


class CheckoutInTheWay(FusionError):
    def __init__(self, message: str, files: list[str] | None = None) -> None:
        super().__init__(message, "CHECKOUT_IN_THE_WAY")
        self.files = files or []


@contextmanager
def moving(repository: Repository) -> Iterator[tuple[int]]:
    """Git inherits this lock. So after a crash, taking it waits for a move that the dead server began."""
    repository.folder.mkdir(parents=True, exist_ok=True)
    with (repository.folder / "moving.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield (lock.fileno(),)
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Even if git has left a helper running.


def fast_forward(repository: Repository, branch: str, old: str, new: str) -> None:
    with moving(repository) as held, repository.lock:
        if repository.tip(branch) != old:
            raise TargetMoved
        if _being_rebased(repository, branch):
            raise CheckoutInTheWay(f"{branch} is in the middle of a rebase.")
        if checkout := _checkout_of(repository, branch):
            # Git itself refuses to overwrite a change, and carries the unrelated ones over.
            options = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--no-squash")
            reply = Git(checkout, keeps_open=held).attempt("merge", "--quiet", *options, new)
        else:
            git = Git(repository.git.folder, keeps_open=held)
            reply = git.attempt("update-ref", "-m", "Fusion: land", f"refs/heads/{branch}", new, old)
        if repository.contains(branch, new):  # Not git's status: the user may have switched branches just then.
            return
        if not reply.status or repository.tip(branch) != old:
            raise TargetMoved
    if files := [line.strip() for line in reply.error.splitlines() if line.startswith("\t")]:
        raise CheckoutInTheWay(f"Your changes to {listed(files)} in {checkout} are in the way.", files)
    raise CheckoutInTheWay(f"Git cannot move {branch} just now: {one_line(reply.error, 300).rstrip('.')}.")


def _checkout_of(repository: Repository, branch: str) -> Path | None:
    for record in repository.git("worktree", "list", "--porcelain", "-z").raw.split(b"\0\0"):
        lines = os.fsdecode(record).split("\0")
        if f"branch refs/heads/{branch}" in lines and not any(line.startswith("prunable") for line in lines):
            return Path(lines[0].removeprefix("worktree "))
    return None


def _being_rebased(repository: Repository, branch: str) -> bool:
    """A rebase detaches HEAD, so the branch looks free; but moving it would make the rebase fail at its end."""
    names = (*repository.git_dir.glob("rebase-*/head-name"), *repository.git_dir.glob("worktrees/*/rebase-*/head-name"))
    return any(name.read_bytes().strip() == os.fsencode(f"refs/heads/{branch}") for name in names)
