"""What pages and lists read. Each function makes the same few queries for one agent or for all."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from peewee import Case, ModelSelect, fn

from fusion.agents import approvals, heartbeats, mail, purse
from fusion.agents.models import Agent, Approval, Assignment, Heartbeat, Mail, rows
from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.harness.spending import Allowance
from fusion.harness.transcript import ModelCall
from fusion.store.projects import Project
from fusion.tasks import board, consultations, needs, standing
from fusion.tasks.board import Card
from fusion.tasks.consultations import Consultation
from fusion.tasks.gate import Gate
from fusion.tasks.models import Task
from fusion.tasks.needs import Kind, Need
from fusion.tasks.standing import Standing, Status

LISTED_FIELDS = [each for each in Agent._meta.sorted_fields if each.name not in ("soul", "instructions")]


class State(StrEnum):
    IDLE = "idle"
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    FAILED = "failed"
    PAUSED = "paused"
    DELETED = "deleted"


class Progress(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FAILED = "failed"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Seen:
    agent: Agent
    state: State
    reason: str
    spent: Allowance
    open_tasks: int
    unread: int
    next_at: float | None


@dataclass(frozen=True)
class SeenRun:
    run: Heartbeat
    status: Progress
    reason: str
    cost: float | None
    tokens: int


@dataclass(frozen=True)
class Worker:
    """The model at work on a task's node, or its child. It exists only while it works."""

    id: str
    project_id: int
    name: str
    role: str
    task_id: str
    activity: str


class Seat(NamedTuple):
    id: int
    manager_id: int | None
    slug: str
    name: str
    role: str
    icon: str
    paused: bool


def listing(project: Project, query: str = "", *, after: int = 0, limit: int | None = None) -> list[Seen]:
    ours = Agent.select(*LISTED_FIELDS).where(Agent.project == project, ~Agent.deleted, Agent.id > after)
    if query := query.strip():
        ours = ours.where(Agent.name.concat(" ").concat(Agent.role).concat(" ").concat(Agent.title).contains(query))
    return described(project, list(ours.order_by(Agent.id).limit(limit)))


def one(agent: Agent) -> Seen:
    return described(agent.project, [agent])[0]


def described(project: Project, agents: Sequence[Agent]) -> list[Seen]:
    slugs = [each.slug for each in agents]
    beats = _standings(project, [each.run_subject for each in agents if each.run_id])
    spent, timers = purse.spent(agents, time.time()), heartbeats.next_times(project)
    waiting = Mail.select(Mail.recipient, fn.COUNT(Mail.id)).where(Mail.unread == True, Mail.recipient.in_(slugs))
    unread = dict(rows(waiting.where(Mail.project_id + 0 == project.id).group_by(Mail.recipient)))
    asking = set(approvals.pending().select(Approval.agent).where(Approval.task_id.is_null()).distinct().scalars())
    how = Case(None, [(Task.paused, State.PAUSED), (Task.ask.is_null(False), State.WAITING)], State.RUNNING)
    held = Task.select(Task.assignee, how, fn.COUNT(Task.id)).where(Task.assignee.in_(slugs), *_unfinished(project))
    tasks: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for slug, kind, number in rows(held.group_by(Task.assignee, how)):
        tasks[slug][kind] = number
    stopped = Gate(project, time.time()).pause or (None if engine_is_up() else standing.no_obstacle(False))

    def state(agent: Agent) -> tuple[State, str]:
        if not agent.is_active:
            return State.DELETED if agent.deleted else State.PAUSED, ""
        if beat := beats.get(agent.run_subject):
            return State(beat.status), beat.reason or beat.activity
        if agent.id in asking or tasks[agent.slug][State.WAITING]:
            return State.WAITING, "It waits for your approval." if agent.id in asking else "A task of its needs you."
        if reason := purse.obstacle(agent, spent[agent.id]):
            return State.WAITING, reason
        if tasks[agent.slug][State.RUNNING]:
            return (State.QUEUED, stopped) if stopped else (State.RUNNING, "It has tasks under way.")
        return State.IDLE, ""

    return [
        Seen(
            *(each, *state(each), spent[each.id], tasks[each.slug].total(), unread.get(each.slug, 0)),
            next_at=timers.get(each.schedule) if each.is_active else None,
        )
        for each in agents
    ]


def seats(project: Project) -> list[Seat]:
    ours = Agent.select(*(getattr(Agent, name) for name in Seat._fields))
    found = ours.where(Agent.project == project, ~Agent.deleted).order_by(Agent.id)
    return list(map(Seat._make, rows(found)))


def chart(project: Project) -> dict[int | None, list[Seat]]:
    """Each manager's reports. Under None are those who report to the user."""
    reports: dict[int | None, list[Seat]] = {None: []}
    for seat in seats(project):
        reports.setdefault(seat.manager_id, []).append(seat)
    return reports


def deleted(project: Project, limit: int = 20) -> list[Agent]:
    gone = Agent.select(*LISTED_FIELDS).where(Agent.project == project, Agent.deleted)
    return list(gone.order_by(-Agent.id).limit(limit))


def workers(project: Project) -> list[Worker]:
    found = []
    for job in Gate(project, time.time()).running.values() if engine_is_up() else ():
        lane = job.need.partition(" ")[0].replace("_", " ")
        for role, activity in ((lane, job.activity), (job.guest and "child", job.guest.removeprefix("child: "))):
            if role:
                name = f"{role.capitalize()} of {job.subject}"
                found.append(Worker(f"{role.split()[0]}-{job.subject}", project.id, name, role, job.subject, activity))
    return found


def history(agent: Agent, *, after: int = 0, limit: int) -> list[SeenRun]:
    """Newest first."""
    ours = Heartbeat.select().where(Heartbeat.agent == agent, Heartbeat.id < (after or 2**62))
    return seen_runs(agent.project, list(ours.order_by(-Heartbeat.id).limit(limit)))


def seen_runs(project: Project, runs: Sequence[Heartbeat]) -> list[SeenRun]:
    beats = _standings(project, [each.subject for each in runs if not each.ended_at])
    tokens = fn.SUM(ModelCall.input_tokens + ModelCall.output_tokens)
    calls = ModelCall.select(ModelCall.subject, fn.SUM(ModelCall.cost), tokens).group_by(ModelCall.subject)
    paid = {row[0]: row[1:] for row in rows(calls.where(ModelCall.subject.in_([each.subject for each in runs])))}

    def how(run: Heartbeat) -> tuple[Progress, str]:
        if run.ended_at:
            return Progress.CANCELLED if run.cancelled else Progress.DONE, ""
        beat = beats.get(run.subject)
        return (Progress(beat.status), beat.reason or beat.activity) if beat else (Progress.PAUSED, "")

    return [SeenRun(each, *how(each), *paid.get(each.subject, (0, 0))) for each in runs]


def tasks_of(agent: Agent, *, after: int = 0, limit: int) -> list[tuple[Task, Card, float | None]]:
    """Newest first, each with when it was checked out, if it is."""
    ours = Task.select(*board.CARD_FIELDS, Task.number).where(Task.assignee == agent.slug, *_whole(agent.project))
    found = list(ours.where(Task.number + 0 < (after or 2**62)).order_by((Task.number + 0).desc()).limit(limit))
    held = Assignment.select(Assignment.task, Assignment.checked_out_at)
    since = dict(rows(held.where(Assignment.task.in_([each.id for each in found]))))
    cards = board.cards(agent.project, found)
    return [(task, card, since.get(task.id)) for task, card in zip(found, cards, strict=True)]


def _whole(project: Project) -> list[Any]:
    """Written so that SQLite goes by the assignee, and not through all of the project's tasks."""
    return [Task.project + 0 == project.id, ~Task.deleted, fn.COALESCE(Task.entered_for, "") == ""]


def _unfinished(project: Project) -> list[Any]:
    return [*_whole(project), Task.outcome.is_null(), ~Task.archived]


def _standings(project: Project, subjects: Sequence[str]) -> dict[str, Standing]:
    found = consultations.standings(project, subjects) if subjects else {}
    if found and Job.select().where(Job.kind == heartbeats.JOB, Job.attempt > "").count() >= heartbeats.AT_ONCE:
        crowded = Standing(Status.QUEUED, f"Waiting for a turn: {heartbeats.AT_ONCE} heartbeats run at once.")
        return {key: crowded if each.reason == standing.no_obstacle(True) else each for key, each in found.items()}
    return found


def _listed() -> Any:
    return Agent.project.in_(Project.select(Project.id).where(~Project.removed))


def _asked() -> "ModelSelect[Approval]":
    """One that a task has stopped for is in the inbox as that task."""
    return approvals.pending().select(Approval, Agent).join(Agent).where(Approval.task_id.is_null(), _listed())


def _approval_needs(limit: int) -> list[Need]:
    return [
        Need(
            "approval",
            f"approval-{each.id}",
            each.agent.project_id,
            Kind.APPROVAL,
            f"{each.agent.name} asks to {each.wants_to}",
            approvals.headline(each),
            each.asked_at,
            each.path,
            each,
        )
        for each in _asked().order_by(Approval.id).limit(limit)
    ]


def _mail_needs(limit: int) -> list[Need]:
    sent_by = (Agent.project == Mail.project_id) & (Agent.slug == Mail.sender)
    found = mail.for_the_user().select(Mail, Agent.name).join(Agent, on=sent_by).objects()
    return [
        Need(
            *("mail", f"mail-{each.id}", each.project_id, Kind.MESSAGE, f"{vars(each)['name']} wrote to you"),
            *(each.text, each.sent_at, each.path, each),
        )
        for each in found.order_by(Mail.id).limit(limit)
    ]


def _failure_needs(limit: int) -> list[Need]:
    found = heartbeats.failed().select(*LISTED_FIELDS, Consultation.reason, Consultation.failed_at).where(_listed())
    return [
        Need(
            *("heartbeat", each.subject, each.project_id, Kind.FAILURE, f"{each.name} has stopped"),
            *(vars(each)["reason"], vars(each)["failed_at"], f"{each.path}/runs/{each.run_id}", each),
        )
        for each in found.order_by(Consultation.failed_at).limit(limit).objects()
    ]


needs.SOURCES += [
    needs.of_rows(_asked, _approval_needs),
    needs.of_rows(mail.for_the_user, _mail_needs),
    needs.of_rows(lambda: heartbeats.failed().where(_listed()), _failure_needs),
]
