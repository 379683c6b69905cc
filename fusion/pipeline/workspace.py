"""The task's worktree through its life, and the commands that the engine runs in a checkout."""

from fusion.errors import FusionError
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo.worktree import Leftovers, Worktree
from fusion.sandbox.shell import require_sandbox
from fusion.store import events
from fusion.tasks import authoring
from fusion.tasks.evidence import Check, Purpose
from fusion.text import one_line
from fusion.workflow.outcomes import Ask, Hold


def prepare(run: Run) -> Worktree:
    """The task's worktree, set up and with everything in it committed. Built again if it has gone."""
    require_sandbox(run.settings.allow_unsandboxed)
    worktree, command = run.branch.worktree, run.settings.setup_command
    run.note_head(run.branch.open(run.task.head))
    if command and worktree.set_up_with != command:
        with worktree.lent(Leftovers.IGNORE):
            result = check(run, worktree, Purpose.SETUP, run.repository.trees(run.head)[0])
        if not result.passed:
            last_line = one_line(result.output.strip().rpartition("\n")[2], 200)
            raise Hold(Ask.SETUP, f"The set-up command failed ({result.ending}). {last_line}".strip())
        worktree.set_up_with = command
    return worktree


def test(run: Run) -> Tested:
    worktree = prepare(run)
    with worktree.lent(Leftovers.DELETE):
        return check(run, worktree, Purpose.TEST, run.repository.trees(run.head)[0])


def check(run: Run, worktree: Worktree, purpose: Purpose, tree: str, *, clean: bool = False) -> Tested:
    """Run the test or set-up command, and keep the evidence."""
    is_setup = purpose is Purpose.SETUP
    command = run.settings.setup_command if is_setup else run.settings.test_command
    run.attempt.report(one_line(command))
    done = run.shell(worktree, network=is_setup).run(command, run.settings.command_timeout)
    tested = Tested(done.ok, tree, command, done.ending, done.output)
    with run.attempt.transaction():
        Check.insert(task=run.task, purpose=purpose, clean=clean, seconds=done.seconds, **vars(tested)).execute()
    return tested


def latest(run: Run) -> str:
    """The task's newest commit, with whatever a person has changed in its worktree."""
    if not run.task.head:
        raise FusionError(f"{run.task.id} has no work yet. Move it back to be built.")
    run.note_head(run.branch.open(run.task.head))
    return run.head


def set_aside(run: Run) -> dict[str, str]:
    head = run.branch.save()
    run.branch.remove()
    with run.editing() as task:
        task.head = None
        if head:
            events.record("task:saved", f"The rejected work is kept as commit {head[:12]}.", task.project_id, task.id)
    return authoring.fresh()


def put_away(run: Run) -> None:
    if run.task.head or run.branch.worktree.admin:
        run.note_head(run.branch.save())
        run.branch.remove()
