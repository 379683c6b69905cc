"""Verbs that change where a task stands. Each checks that it may, and asks `transition` to do it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fusion.errors import BadInput, WrongState
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import authoring, choosing, configuration, dependencies, refusals, standing, transition, undoing
from fusion.tasks.models import Task, family, find
from fusion.tasks.standing import Action
from fusion.text import listed, one_line
from fusion.workflow import approvals
from fusion.workflow.graph import Graph, Node, Role
from fusion.workflow.outcomes import Ask, Outcome


def move(task_id: str, column_id: str, paused: bool | None = None, role: Role | None = None) -> Task:
    """Unless told, it pauses a card that is reopened or moved back to where tasks wait, or it would start at once."""
    with transaction():
        task = find(task_id)
        graph = task.graph
        column = choosing.column(task.project, graph, column_id, role)
        if column.id == task.column:
            return task
        if not column.entry:
            return archive(task.id)
        if task.archived and column.id == task.node.column:
            return undoing.restore(task.id)
        if task.commit and column.role is not Role.DONE:
            raise refusals.already_landed(task)
        if column.role is Role.REVIEW and not task.head and task.can_land:
            raise WrongState(f"{task.id} has no work to review yet.", "NO_WORK")
        backwards = graph.columns.index(column) < graph.columns.index(graph.column_of(task.cursor))
        if paused is None:
            paused = bool(task.outcome) or (backwards and column.role in (Role.INTAKE, Role.READY))
        text = "Marked done, with no commit." if column.role is Role.DONE else f"Moved to {column.name}."
        patch = authoring.fresh() if Role.INTAKE in (column.role, task.role) else {}
        transition.enter(task, column.entry, "task:moved", text, paused=paused, patch=patch)
    return task


def close(task_id: str) -> Task:
    return move(task_id, find(task_id).graph.column_for(Role.DONE).id)


def pause(task_id: str) -> Task:
    with _unfinished(task_id) as task:
        if not task.paused:
            transition.set_paused(task, True)
    return task


def unpause(task_id: str) -> Task:
    with _unfinished(task_id) as task:
        if task.paused:
            transition.set_paused(task, False)
        if task.ask == Ask.CHECKOUT:  # Pausing took away the job that was watching the checkout.
            transition.release(task, "")
    return task


def retry(task_id: str, message: str = "") -> Task:
    with _unfinished(task_id) as task:
        authoring.note(task, message)
        if task.ask == Ask.BUDGET:
            task.spending_since = time.time()
            Task.update(spending_since=task.spending_since).where(Task.id.in_(family(task))).execute()
        transition.enter(task, task.retry_at or task.cursor, "task:retried", "Tried again.")
    return task


def approve_plan(task_id: str) -> Task:
    with _unfinished(task_id) as task:
        if task.role is not Role.INTAKE or not task.plan or not (task.ask or task.paused):
            raise WrongState(f"{task.id} has no plan that is waiting for approval.", "NO_PLAN_TO_APPROVE")
        onward = task.graph.way_past(task.node) if task.ask == Ask.APPROVAL else None
        ready = onward.target if onward else task.graph.entry(Role.READY)
        transition.enter(task, ready, "task:approved", "You approved the plan.", patch={"feedback": ""})
    return task


def send_back(task_id: str, message: str) -> Task:
    """To the planner while the task is being planned, and to the executor afterwards."""
    with _unfinished(task_id) as task:
        authoring.note(task, message)
        role, who = (Role.INTAKE, "planner") if task.role is Role.INTAKE else (Role.WORK, "executor")
        transition.enter(task, task.graph.entry(role), "task:moved", f"Sent back to the {who}.")
    return task


def merge(task_id: str) -> Task:
    """A person's word replaces the review, never the tests: landing runs them as always."""
    with _unfinished(task_id) as task:
        landing = task.landing_node
        if task.cursor == landing and not (task.ask or task.paused):
            return task
        if task.ask != Ask.MERGE and (task.role is not Role.REVIEW or not (task.ask or task.paused)):
            raise WrongState(f"{task.id} is not waiting in review, so it cannot be landed yet.", "NOT_IN_REVIEW")
        if task.node.kind == "merge-gate" and (onward := task.graph.way_past(task.node)):
            landing = onward.target  # The workflow may have more to do between the two.
        asked = {"asked_to_land": True, "passed_over": authoring.last_comment(task), "handed_over": ""}
        transition.enter(task, landing, "task:approved", "You asked for it to land.", patch=asked)
    return task


def approve_commands(graph: Graph, node: Node) -> None:
    """Every card that waits for those words goes on."""
    with transaction():
        approvals.approve(graph, node)
        for each in list(Task.select().where(Task.ask == Ask.COMMAND, ~Task.deleted, ~Task.archived)):
            if not approvals.pending(each.graph, each.node):
                transition.release(each, "You approved the command.")


def allow(task_id: str) -> Task:
    """Grant what the card asks for, which changes a setting and so frees every card that waits for it."""
    with _unfinished(task_id) as task:
        if task.ask == Ask.START:
            transition.release(task, "You started it.")
            return task
        if task.ask == Ask.COMMAND:
            approve_commands(task.graph, task.node)
            return find(task_id)
        if task.ask == Ask.PERMISSION:  # One request of an ACP agent, for this task alone.
            task.context = {**task.context, "allowed": [*task.context.get("allowed", ()), task.context["wish"]]}
            transition.release(task, "You allowed it.")
            return task
        if task.ask not in (Ask.NETWORK, Ask.SANDBOX):
            raise WrongState(f"{task.id} is not asking for permission.", "NOTHING_TO_ALLOW")
        key = "allowNetwork" if task.ask == Ask.NETWORK else "allowUnsandboxed"
        configuration.change_settings(task.project, {key: True})
    return find(task_id)


def go_on(task_id: str) -> Task:
    """Past a hold, or a check that has run out of rounds."""
    with _unfinished(task_id) as task:
        if Action.CONTINUE not in standing.of(task).actions:
            raise WrongState(f"{task.id} is not at a hold, so there is nothing to let it past.", "NOT_HELD")
        transition.advance(task, Outcome(True, "You let it go on.", patch={"feedback": ""}))
    return task


def send_event(task_id: str, name: str, value: str) -> Task:
    """It is kept until a hold waits for it, so it may come early."""
    with _unfinished(task_id) as task:
        if name not in (node.options.get("event") for node in task.graph.nodes):
            raise BadInput(f"The workflow of {task.id} waits for no event {one_line(name, 40)}.", "UNKNOWN_EVENT")
        events.record("task:event", f"The event {name} was sent.", task.project_id, task.id)
        for each in list(Task.select().where(Task.id.in_([task.id, *family(task)]), Task.outcome.is_null())):
            each.context = {**each.context, "events": {**each.context.get("events", {}), name: value}}
            each.save()
            if each.node.options.get("event") == name:
                transition.wake(each)
    return find(task_id)


def archive(task_id: str) -> Task:
    with transaction():
        task = find(task_id)
        if not task.archived:
            transition.archive(task)
    return task


def unarchive(task_id: str) -> Task:
    return undoing.restore(find(task_id).id)


def delete(task_id: str) -> Task:
    with transaction():
        task = find(task_id)
        if not task.outcome and (others := dependencies.waiting_on(task)):
            raise WrongState(f"{listed(others)} cannot start without {task.id}. Change that first.", "HAS_DEPENDENTS")
        transition.delete(task)
    return task


PLAIN_VERBS: dict[str, Callable[[str], Task]] = {
    verb.__name__.replace("_", "-"): verb
    for verb in (
        pause,
        unpause,
        approve_plan,
        merge,
        allow,
        close,
        archive,
        unarchive,
        delete,
        undoing.restore,
        undoing.revert,
    )
} | {"continue": go_on}
"""Those that need nothing but the task, by the name that every door gives them."""


@contextmanager
def _unfinished(task_id: str) -> Iterator[Task]:
    with transaction():
        task = find(task_id)
        if task.is_put_away:
            raise WrongState(f"{task.id} is {'archived' if task.archived else 'finished'}.", "TASK_FINISHED")
        yield task
