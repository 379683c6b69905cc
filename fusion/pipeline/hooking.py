"""Running the repository's commit hooks on a task's whole change, in the sandbox."""

from fusion.pipeline import commands, commit_message, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo import hooks
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Task


def satisfy(run: Run) -> Tested | None:
    """Whatever they reformat becomes part of the work. Returns their failure, if they reject it."""
    if not (found := hooks.find(run.repository)) or is_satisfied(run, run.task):
        return None
    if failed := workspace.prepare(run):
        return failed
    found.provide(run.branch.worktree)
    shell = run.shell(run.branch.worktree, readable=[found.folder] if found.folder.is_absolute() else [])
    message, base = commit_message.draft(run.task), run.branch.base(run.head)
    run.attempt.report("commit hooks")
    for _ in range(2):  # A formatter often fails the run in which it changes a file, and passes the next.
        before = run.head
        done = shell.run(found.script(run.branch.name, base, before, message), run.settings.command_timeout)
        run.note_head(run.branch.checkpoint("Changes by commit hooks"), "Changes by commit hooks")
        if done.ok or run.head == before:
            break
    result = commands.record(run, Purpose.HOOKS, run.repository.trees(run.head)[0], "commit hooks", done)
    if not result.passed:
        return result
    with run.editing() as task:
        hooked = {"head": task.head, "draft": message, "message": hooks.final_message(done.output)}
        task.context = {**task.context, "hooked": hooked}
    return None


def is_satisfied(run: Run, task: Task) -> bool:
    if not run.settings.run_hooks or task.merges or not hooks.find(run.repository):
        return True
    hooked = task.context.get("hooked", {})
    return (hooked.get("head"), hooked.get("draft")) == (task.head, commit_message.draft(task))
