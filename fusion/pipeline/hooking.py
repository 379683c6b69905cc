"""Running the repository's commit hooks on a task's whole change, in the sandbox."""

from fusion.pipeline import commands, commit_message, spreading, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Tested
from fusion.repo import hooks
from fusion.sandbox.process import Finished
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Task


def satisfy(run: Run) -> Tested | None:
    """Whatever they reformat becomes part of the work. Returns their failure, if they reject it."""
    if is_satisfied(run, run.task):
        return None
    if failed := workspace.prepare(run):
        return failed
    draft, messages = commit_message.draft(run.task), {}
    for found in _find(run, run.task):
        name = f"commit hooks of {member}" if (member := found.repository.path) else "commit hooks"
        run.attempt.report(name)
        done = _run(run, found, draft)
        result = commands.record(run, Purpose.HOOKS, run.repository.trees(run.head)[0], name, done)
        if not result.passed:
            return result
        messages[member] = hooks.final_message(done.output)
    with run.editing() as task:
        task.context = {**task.context, "hooked": {"head": task.head, "draft": draft, "messages": messages}}
    return None


def is_satisfied(run: Run, task: Task) -> bool:
    if not run.settings.run_hooks or task.merges or not _find(run, task):
        return True
    hooked = task.context.get("hooked", {})
    return (hooked.get("head"), hooked.get("draft")) == (task.head, commit_message.draft(task))


def _find(run: Run, task: Task) -> list[hooks.Hooks]:
    """In a workspace, those of each repository that the task touches."""
    head = task.head or ""
    asked = spreading.touched(run, run.branch.base(head), head) if run.project.is_workspace else [run.repository]
    return [found for each in asked if (found := hooks.find(each))]


def _run(run: Run, found: hooks.Hooks, message: str) -> Finished:
    worktree, base = run.branch.worktree, run.branch.base(run.head)
    found.provide(worktree)
    shell = run.shell(worktree, readable=found.outside)
    for _ in range(2):  # A formatter often fails the run in which it changes a file, and passes the next.
        before = run.head
        done = shell.run(found.script(worktree, run.branch.name, base, before, message), run.settings.command_timeout)
        run.note_head(run.branch.checkpoint("Changes by commit hooks"), "Changes by commit hooks")
        if done.ok or run.head == before:
            break
    return done
