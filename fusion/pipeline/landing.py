"""Landing: build one commit on the target's tip, test exactly that tree in a clean checkout, move the target."""

import time

from fusion.pipeline import workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Conflicted, Landed, Missed, Tested
from fusion.repo import diffs, target
from fusion.repo.repository import Merge
from fusion.repo.worktree import Worktree
from fusion.tasks import evidence, transition
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Task
from fusion.text import clipped, printable
from fusion.workflow.outcomes import Ask, Hold

TRAILER = "Fusion-Task-Id"
SLOWEST_RECHECK = 15.0


def land(run: Run) -> Landed | Conflicted | Tested | Missed:
    repository, branch = run.repository, run.settings.target_branch
    if run.task.candidate and repository.contains(branch, run.task.candidate):
        return Landed(run.task.candidate)  # The server died between moving the target and recording it.
    if not run.settings.test_command and not run.task.context.get("land_untested"):
        raise Hold(Ask.MERGE, "There is no test command. Landing it untested is your decision.")

    head, tip = workspace.latest(run), run.target_tip
    merge = repository.merge(tip, head)
    if merge.conflicts:
        merge = _take_in(run, tip)
        return Conflicted(merge.conflicts, merge.report, merge.tree)
    if marked := diffs.conflict_markers(repository.git, tip, merge.tree):
        return Conflicted(marked, "Conflict markers are left in these files.", merge.tree)
    if repository.trees(tip) == [merge.tree]:
        return Missed.NOTHING_TO_LAND

    commit = _candidate(run, tip, merge.tree)
    if failed := _test(run, commit, merge.tree):
        _take_in(run, tip)
        return failed
    with run.attempt.transaction():
        transition.begin_commit(run.current(), commit)
    try:
        target.fast_forward(repository, branch, tip, commit)
    except target.TargetMoved:
        return Missed.TARGET_MOVED
    except target.CheckoutInTheWay as error:
        waited = time.time() - run.task.entered_at
        reason = f"{error} It lands by itself once that is clear."
        raise Hold(Ask.CHECKOUT, reason, recheck_in=min(max(waited / 10, 0.5), SLOWEST_RECHECK)) from None
    return Landed(commit)


def _candidate(run: Run, tip: str, tree: str) -> str:
    """The last try's commit is used again if it is still right, so that a signer is not asked at every recheck."""
    repository, last = run.repository, run.task.candidate
    if last and repository.git.attempt("rev-parse", f"{last}^", f"{last}^{{tree}}").text.split() == [tip, tree]:
        return last
    return repository.commit(tree, [tip], _message(run.task), sign=repository.signs_commits())


def _message(task: Task) -> str:
    # Words of an agent or a user must not pass for the trailer of another task.
    body = printable(clipped(task.context.get("summary", ""), 5000)).replace(f"{TRAILER}:", TRAILER)
    parts = (task.headline.replace(f"{TRAILER}:", TRAILER), body.strip(), f"{TRAILER}: {task.id}")
    return "\n\n".join(filter(None, parts)) + "\n"


def _test(run: Run, commit: str, tree: str) -> Tested | None:
    """Returns the command that failed, if one did."""
    command = run.settings.test_command
    if not command or evidence.passed_clean(run.task, tree, command):
        return None
    checkout = Worktree(run.repository, run.project.folder / "landing")
    if checkout.is_whole:
        checkout.recover()
        checkout.reset_to_nothing_but(commit)
    else:
        checkout.create(commit)
    if run.settings.setup_command:
        if not (result := workspace.check(run, checkout, Purpose.SETUP, tree, clean=True)).passed:
            return result
        checkout.restore_tracked()
    result = workspace.check(run, checkout, Purpose.TEST, tree, clean=True)
    return None if result.passed else result


def _take_in(run: Run, tip: str) -> Merge:
    """Let the executor see what the landing saw."""
    head, merge = run.branch.take_in(tip)
    run.note_head(head)
    return merge
