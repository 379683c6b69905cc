"""Where an ACP agent works. It reads files and not commits, so even one that only reads needs a checkout."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from fusion.pipeline.run import ProjectRun, Run
from fusion.repo.worktree import Worktree
from fusion.sandbox.apart import policy_apart
from fusion.sandbox.shell import Shell


def opened(run: Run, at: str | None) -> AbstractContextManager[Shell]:
    """The task's worktree, or else a throw-away checkout of the commit `at`."""
    return nullcontext(run.shell(run.branch.worktree, network=True)) if at is None else for_reading(run, at)


@contextmanager
def for_reading(run: ProjectRun, at: str) -> Iterator[Shell]:
    checkout = _for_reading(run)
    try:
        checkout.create(at)
        shell = run.shell(checkout, network=True)
        yield replace(shell, policy=shell.policy.without_cache())
    finally:
        checkout.remove()


@contextmanager
def empty(run: ProjectRun) -> Iterator[Shell]:
    """A throw-away folder, from which neither the checkout nor its history can be seen."""
    folder = run.project.folder / "worktrees" / f"empty-{run.attempt.job.subject.lower()}"
    try:
        policy = policy_apart(run.project, run.settings, folder, {}, network=True)
        yield Shell(policy, run.attempt.stop, run.settings.allow_unsandboxed)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def put_away(run: ProjectRun) -> None:
    """A killed server leaves the checkout to the task's next reader, and there may be none."""
    _for_reading(run).remove()
    for_trying(run).remove()


def for_trying(run: ProjectRun) -> Worktree:
    """For commands that the engine runs and records. An ACP agent's own tools cannot write to it."""
    return Worktree(run.repository, run.project.folder / "worktrees" / f"trying-{run.attempt.job.subject.lower()}")


def _for_reading(run: ProjectRun) -> Worktree:
    """Always the same path, since agents file their sessions under it."""
    return Worktree(run.repository, run.project.folder / "worktrees" / f"reading-{run.attempt.job.subject.lower()}")
