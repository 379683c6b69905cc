"""The executor works in the task's worktree. Each change that it makes is followed by a checkpoint."""

from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness import read_tools, work_tools
from fusion.harness.brief import NeedsReply
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents, children, reviewing, spreading, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Assignment, Work
from fusion.repo import diffs, staging
from fusion.stop import Stopped
from fusion.store import events
from fusion.tasks import authoring
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask
from fusion.text import listed, one_line
from fusion.workflow.outcomes import Ask, Hold

MOST_FOLLOW_UPS = 5
TITLE_LENGTHS = range(8, 101)


class TaskDone(Arguments):
    """Finish. The summary becomes the body of the commit message."""

    summary: Words
    subject: str = Field("", description="The commit's subject, only if the task has no title or that will not do")
    hand_over: reviewing.ForAPerson = ""

    def body(self) -> str:
        return self.summary


class LogProgress(Arguments):
    """Tell the user where you are."""

    note: Words
    step: int = Field(0, description="The number of the plan's step that you are starting")

    def headline(self) -> str:
        return self.note


class FileTask(Arguments):
    """File a follow-up task for the user to start later."""

    title: Words
    description: Words

    def headline(self) -> str:
        return self.title


class RequestNetwork(Arguments):
    """Stop until the user has decided whether commands may use the network."""

    reason: Words

    def headline(self) -> str:
        return self.reason


def execute(run: Run, feedback: str, assignment: Assignment | None = None) -> Work:
    workspace.prepare(run)  # If the work so far has broken set-up, mending that is part of the job.
    worktree = run.branch.worktree

    def facts() -> dict[str, Any]:
        base = run.branch.base(head := run.head)
        changed = [] if base == head else diffs.changed_files(run.repository.git, base, head)
        return {"base": base, "changed": read_tools.overview([file.path for file in changed], 100)}

    def checkpoint(action: str) -> None:
        run.note_head(run.branch.checkpoint(action), action)

    hands = work_tools.for_worktree(run.shell(worktree), worktree.git)
    try:
        done = agents.converse(
            run,
            "executor",
            at=None,
            tools=[
                *hands,
                Tool("delegate", children.Delegate, partial(children.delegate, run, hands, checkpoint)),
                Tool("log_progress", LogProgress, partial(_log_progress, run)),
                Tool("file_task", FileTask, partial(_file_task, run), changes_things=True),
                Tool("request_network", RequestNetwork, partial(_request_network, run)),
                agents.ASK_USER,
            ],
            finish=Tool("task_done", TaskDone, partial(_check_done, run)),
            facts=facts,
            feedback=feedback,
            after_change=checkpoint,
            assignment=assignment,
        )
    except Stopped:
        run.branch.checkpoint()
        raise
    reviewing.hand_over(run, "executor", done.hand_over)
    base_tree, tree = run.repository.trees(run.branch.base(run.head), run.head)
    with run.editing() as task:
        if task.plan and tree != base_tree and not task.context.get("step"):
            task.step = len(task.plan["steps"])
        # After feedback, or in a step, the subject may name only that part of the work.
        is_whole = tree != base_tree and not (feedback or task.context.get("step"))
        if is_whole and not task.title and len(title := one_line(done.subject).rstrip(".")) in TITLE_LENGTHS:
            task.title = title
    return Work(done.summary.strip(), done.subject, changed=tree != base_tree)


def _check_done(run: Run, call: TaskDone) -> str:
    if nested := staging.nested_repositories(run.branch.worktree):
        raise BadInput(f"Files in {listed(nested)} cannot be committed: remove the .git there, or the whole folder.")
    if problem := spreading.misplaced(run):
        raise BadInput(problem)
    return "Received."


def _log_progress(run: Run, call: LogProgress) -> str:
    with run.editing() as task:
        if task.plan and 1 <= call.step <= len(task.plan["steps"]):
            task.step = call.step - 1
        events.record("task:progress", one_line(call.note, 500), task.project_id, task.id, step=task.step + 1)
    return "Noted."


def _file_task(run: Run, call: FileTask) -> str:
    new = NewTask.parse({"title": one_line(call.title), "description": call.description, "dependencies": [run.task.id]})
    with run.attempt.transaction():
        if Task.select().where(Task.filed_by == run.task.id).count() >= MOST_FOLLOW_UPS:
            raise BadInput(f"A task may file {MOST_FOLLOW_UPS} follow-ups. Put the rest in your summary.")
        filed = authoring.create(run.project, new, filed_by=run.task)
        events.record("task:follow-up", f"The agent filed {filed.id}: {filed.title}", run.project.id, run.task.id)
    return f"Filed as {filed.id}."


def _request_network(run: Run, call: RequestNetwork) -> str:
    if run.settings.allow_network:
        return "Commands may use the network."
    held = Hold(Ask.NETWORK, f"The agent asks to use the network in this project: {call.reason}")
    raise NeedsReply(held, "The network stays off. The user's reply follows.")
