"""A task's status, its reason, and what a person can do about it. Derived on every read, never stored."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from fusion.engine.presence import engine_is_up
from fusion.store.projects import Project
from fusion.tasks import dependencies
from fusion.tasks.gate import Gate
from fusion.tasks.models import Task
from fusion.workflow.graph import Role
from fusion.workflow.kinds import Lane, kind_of
from fusion.workflow.outcomes import Ask


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    FAILED = "failed"
    DONE = "done"


class Action(StrEnum):
    APPROVE_PLAN = "approve-plan"
    MERGE = "merge"
    ANSWER = "answer"
    ALLOW = "allow"
    CONTINUE = "continue"
    RETRY = "retry"
    UNPAUSE = "unpause"
    UNARCHIVE = "unarchive"
    RESTORE = "restore"
    CLOSE = "close"


@dataclass(frozen=True)
class Standing:
    status: Status
    reason: str = ""
    activity: str = ""
    actions: tuple[Action, ...] = ()
    dependencies: tuple[str, ...] = ()
    child: str = ""


_OFFERS = {
    Ask.START: (Action.ALLOW, Action.CLOSE),
    Ask.APPROVAL: (Action.APPROVE_PLAN,),
    Ask.MERGE: (Action.MERGE, Action.CLOSE),
    Ask.CHECKOUT: (Action.RETRY, Action.CLOSE),
    Ask.ANSWER: (Action.ANSWER,),
    Ask.CONTINUE: (Action.CONTINUE, Action.CLOSE),
    Ask.COMMAND: (Action.ALLOW, Action.CLOSE),
    Ask.NETWORK: (Action.ALLOW, Action.ANSWER),
    Ask.PERMISSION: (Action.ALLOW, Action.ANSWER),
    Ask.SANDBOX: (Action.RETRY, Action.ALLOW),
}
_OVERRULE = {Role.INTAKE: Action.APPROVE_PLAN, Role.REVIEW: Action.MERGE}


def of(task: Task) -> Standing:
    return of_all(task.project, [task])[task.id]


def of_all(project: Project, tasks: Sequence[Task]) -> dict[str, Standing]:
    gate, engine_up = Gate(project, time.time()), engine_is_up()
    needs = dependencies.of(task.id for task in tasks)
    return {task.id: _standing(task, needs[task.id], gate, engine_up) for task in tasks}


def _standing(task: Task, needs: list[Task], gate: Gate, engine_up: bool) -> Standing:
    def stands(status: Status, reason: str = "", *actions: Action, activity: str = "", child: str = "") -> Standing:
        return Standing(status, reason, activity, actions, tuple(each.id for each in needs), child)

    way_back = [Action.RESTORE] if task.deleted else [Action.UNARCHIVE] if task.archived else []
    if task.outcome:
        return stands(Status.DONE, "", *way_back)
    if way_back:
        how = "Deleted" if task.deleted else "Archived"
        return stands(Status.PAUSED, f"{how} before it was finished. Its work is kept.", *way_back)
    if task.paused:
        filed = task.filed_by and task.visit == 1
        reason = f"Filed by the agent of {task.filed_by}. It starts when you say so." if filed else "Paused by you."
        return stands(Status.PAUSED, reason, Action.UNPAUSE)
    if task.ask:
        return stands(Status.FAILED if task.ask == Ask.ERROR else Status.WAITING, task.reason, *_offers(task))
    if engine_up and (job := gate.running.get(task.id)):
        return stands(Status.RUNNING, activity=job.activity, child=job.guest)
    if engine_up and task.graph.regions and task.id in gate.running_in_parts:
        return stands(Status.RUNNING)
    if task.reason and not gate.pause:
        return stands(Status.QUEUED, task.reason, *([Action.CONTINUE] if task.kind.asks else []))
    return stands(Status.QUEUED, gate.obstacle(task, task.kind.lane, needs) or no_obstacle(engine_up))


def no_obstacle(engine_up: bool) -> str:
    return "About to start." if engine_up else "Fusion is not running. Start it with `fusion serve`."


def _offers(task: Task) -> tuple[Action, ...]:
    if task.ask != Ask.DECISION:
        return _OFFERS.get(Ask(task.ask or ""), (Action.RETRY,))
    # A review that ran out of rounds can be overruled. Otherwise the choice is to try again or to let it go.
    overrule = _overrule(task) if task.retry_at and task.kind.lane is not Lane.LANDING else None
    return (Action.RETRY, overrule, Action.CLOSE) if overrule else (Action.RETRY, Action.CLOSE)


def _overrule(task: Task) -> Action | None:
    if task.node.kind in ("plan-review", "code-review") and task.can_land:
        return _OVERRULE.get(task.role)
    graph, onward = task.graph, task.graph.way_past(task.node)
    if task.kind.essential and onward and kind_of(graph.node(onward.target)).lands:  # Such as a pull request's review.
        return Action.MERGE if graph.column_of(task.retry_at or task.cursor).role is Role.WORK else None
    is_a_judgement = task.kind.agent == "reviewer" or task.role is Role.REVIEW
    return Action.CONTINUE if is_a_judgement and not task.kind.essential and onward else None
