"""Testing a commit in the project's one clean checkout, which keeps nothing between runs but what set-up made."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fusion.pipeline import commands, setup_inputs
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo.worktree import Worktree, delete
from fusion.tasks import evidence, shares
from fusion.tasks.evidence import Purpose

_in_use: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


def known(run: Run, tree: str, failures_since: float) -> Tested | None:
    """A pass holds for good. A failure holds only until someone asks again, since it may have been bad luck."""
    last = evidence.latest_clean(run.project, tree, evidence.recipe(run.settings))
    return commands.as_tested(last) if last and (last.passed or last.at >= failures_since) else None


def target_is_red(run: Run, commit: str, *, afresh: bool = False) -> bool:
    """Whether a commit of the target fails with no task's work in it."""
    if shares.landed_in(run.task):  # Half of its work is in it, and only the other half may mend it.
        return False
    (tree,) = run.repository.trees(commit)
    with _checkout(run) as checkout:  # Taken first, since whoever has it may be finding the answer.
        result = known(run, tree, run.task.arrived_at)
        if not result or (afresh and result.passed):
            result = _test(run, checkout, commit, tree, Purpose.TARGET, [run.task.id])
    return not result.passed


def test(run: Run, commit: str, tree: str, batch: Sequence[str], purpose: Purpose = Purpose.TEST) -> Tested:  # noqa: PT028
    with _checkout(run) as checkout:
        return _test(run, checkout, commit, tree, purpose, batch)


@contextmanager
def _checkout(run: Run) -> Iterator[Worktree]:
    path = run.project.folder / "landing"
    while not _in_use[path].acquire(timeout=0.1):
        run.attempt.stop.check()
    try:
        yield Worktree(run.repository, path)
    finally:
        _in_use[path].release()


def _test(run: Run, checkout: Worktree, commit: str, tree: str, purpose: Purpose, batch: Sequence[str]) -> Tested:
    if checkout.is_whole:
        checkout.recover()
        checkout.restore_tracked(commit)
    else:
        checkout.create(commit)
    inputs = setup_inputs.fingerprint(checkout, run.settings) if run.settings.setup_command else b""
    if is_cold := checkout.noted("setup") != inputs:
        checkout.note("setup").write_bytes(b"unfinished")
    _clear(checkout, keep=[] if is_cold or not inputs else checkout.noted("warm").split(b"\0")[:-1])
    commands.furnish(run, checkout)
    if is_cold and inputs:
        if not (result := commands.check(run, checkout, Purpose.SETUP, tree, batch=batch)).passed:
            return result
        checkout.restore_tracked()
        made = (path for path in checkout.untracked() if not path.endswith(b"__pycache__/"))
        checkout.note("warm").write_bytes(b"".join(path + b"\0" for path in made))
    checkout.note("setup").write_bytes(inputs)
    return commands.check(run, checkout, purpose, tree, batch=batch)


def _clear(checkout: Worktree, keep: list[bytes]) -> None:
    """Git names a folder or its contents depending on what is tracked near it, so either may hold the other."""
    files, folders = set(keep), tuple(path for path in keep if path.endswith(b"/"))
    for path in checkout.untracked():
        holds_kept = path.endswith(b"/") and any(each.startswith(path) for each in keep)
        if not (path in files or path.startswith(folders) or holds_kept):
            delete(checkout.path / os.fsdecode(path))
