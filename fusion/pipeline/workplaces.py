"""Where an ACP agent works. It reads files and not commits, so even one that only reads needs a checkout."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fusion.pipeline.run import Run
from fusion.repo.worktree import Worktree
from fusion.sandbox.shell import Shell


@contextmanager
def opened(run: Run, at: str | None) -> Iterator[Shell]:
    """The task's worktree, or else a throw-away checkout of the commit `at`."""
    if at is None:
        yield run.shell(run.branch.worktree, network=True)
        return
    checkout = _for_reading(run)
    try:
        checkout.create(at)
        shell = run.shell(checkout, network=True)
        yield replace(shell, policy=shell.policy.without_cache())
    finally:
        checkout.remove()


def put_away(run: Run) -> None:
    """A killed server leaves the checkout to the task's next reader, and there may be none."""
    _for_reading(run).remove()


def _for_reading(run: Run) -> Worktree:
    """Always the same path, since agents file their sessions under it."""
    return Worktree(run.repository, run.project.folder / "worktrees" / f"reading-{run.task.id.lower()}")
