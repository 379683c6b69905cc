"""The task's worktree through its life."""

from dataclasses import replace

from fusion.errors import FusionError
from fusion.pipeline import clean_checkout, commands, setup_inputs
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo.repository import Merge
from fusion.repo.worktree import Leftovers
from fusion.sandbox.shell import require_sandbox
from fusion.store import events
from fusion.tasks import authoring
from fusion.tasks.evidence import Purpose
from fusion.text import one_line
from fusion.workflow.outcomes import Ask, Hold


def prepare(run: Run) -> Tested | None:
    """Have the worktree set up, with everything in it committed. Returns set-up's failure if the work may be why."""
    require_sandbox(run.settings.allow_unsandboxed)
    worktree = run.branch.worktree
    _open(run)
    commands.furnish(run, worktree)
    if not run.settings.setup_command:
        return None
    if (inputs := setup_inputs.fingerprint(worktree, run.settings)) == worktree.noted("setup"):
        return None
    worktree.note("setup").unlink(missing_ok=True)
    tree, base_tree = run.repository.trees(run.head, run.branch.base(run.head))
    with worktree.lent(Leftovers.IGNORE):
        result = commands.check(run, worktree, Purpose.SETUP, tree)
    if result.passed:
        worktree.note("setup").write_bytes(inputs)
        return None
    if tree != base_tree:
        return result
    last_line = one_line(result.output.strip().rpartition("\n")[2], 200)
    raise Hold(Ask.SETUP, f"The set-up command failed ({result.ending}). {last_line}".strip())


def test(run: Run) -> Tested:
    result = prepare(run)
    if not result:
        with run.branch.worktree.lent(Leftovers.DELETE):
            result = commands.check(run, run.branch.worktree, Purpose.TEST, run.repository.trees(run.head)[0])
    if result.passed:
        return result
    base = run.branch.base(run.head)
    if not clean_checkout.target_is_red(run, base, afresh=result.was_setup):
        return result
    if base == run.target_tip:
        return replace(result, red_target=base)
    if run.repository.merge(run.head, run.target_tip).conflicts:
        return result
    take_in(run)  # It started from a red commit, and the target may have been mended since.
    return test(run)


def latest(run: Run) -> str:
    """The task's newest commit, with whatever a person has changed in its worktree."""
    if not run.task.head:
        raise FusionError(f"{run.task.id} has no work yet. Move it back to be built.")
    _open(run)
    return run.head


def take_in(run: Run) -> Merge:
    head, merge = run.branch.take_in(run.target_tip)
    run.note_head(head, f"Merged {run.settings.target_branch}", base=run.target_tip)
    return merge


def set_aside(run: Run) -> dict[str, str]:
    head = run.branch.save()
    run.branch.remove()
    with run.editing() as task:
        task.head, task.flags = None, []
        if head:
            events.record("task:saved", f"The rejected work is kept as commit {head[:12]}.", task.project_id, task.id)
    return authoring.fresh()


def put_away(run: Run) -> None:
    if run.task.head or run.branch.worktree.admin:
        head = run.branch.save()
        if not run.task.start_anew:
            run.note_head(head)
        run.branch.remove()


def _open(run: Run) -> None:
    if run.task.head and not run.task.start_anew:
        run.note_head(run.branch.open(run.task.head))
        return
    commit = run.task.head or run.target_tip
    run.branch.start(commit)
    base = run.branch.base(commit) if run.task.head else commit
    with run.attempt.transaction():
        run.note_head(commit, "The start")
        with run.editing() as task:
            task.start_anew, task.base = False, base
