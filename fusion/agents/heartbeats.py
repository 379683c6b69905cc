"""Waking an agent. It has one heartbeat at a time, and whatever comes meanwhile waits in its inbox for the next."""

import time
from collections.abc import Iterable

from peewee import ModelSelect, Value

from fusion.agents import chains, purse
from fusion.agents.models import Agent, Assignment, Heartbeat, Mail, Trigger, numbered, rows
from fusion.cron import Cron
from fusion.engine import schedules
from fusion.engine.schedules import Firing, Schedule
from fusion.errors import NotFound, WrongState
from fusion.harness import spending
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import consultations
from fusion.tasks.consultations import Consultation
from fusion.tasks.models import Task
from fusion.workflow.outcomes import Ask

JOB = "heartbeat"
TIMER = "heartbeats"
AT_ONCE = 4
MOST_MAIL = 20  # For one heartbeat. The rest wakes the next.


def wake(agent_id: int, trigger: str) -> None:
    """Callers hold the transaction. A heartbeat that has failed holds back the next, which would likely fail too."""
    agent = Agent.get_by_id(agent_id)
    if agent.is_active and not agent.run_id:
        run = Heartbeat.create(agent=agent, trigger=trigger)
        agent.run_id = run.id
        agent.save()
        consultations.begin(JOB, run.subject, agent.project_id, model_lane=model_lane(agent))


def wake_for_mail(agent: Agent) -> None:
    if first := unread(agent).where(Mail.trigger != "").get_or_none():
        wake(agent.id, first.trigger)


def unread(agent: Agent) -> "ModelSelect[Mail]":
    ours = (Mail.unread == True, Mail.recipient == agent.slug, Mail.project_id == agent.project_id)
    return Mail.select().where(*ours).order_by(Mail.id)


def start(run: Heartbeat) -> None:
    """Settle what it is about, once. Callers hold the transaction."""
    if run.started_at:
        return
    agent = run.agent
    letters = list(unread(agent).limit(MOST_MAIL))
    news = _news(Agent.id == agent.id)
    Mail.update(unread=False, read_in=run.id).where(Mail.id.in_([each.id for each in letters])).execute()
    run.chain_id = chains.roomiest([*(each.chain_id for each in letters), *(chain_id for _, _, chain_id in news)])
    run.news = [task_id for _, task_id, _ in news]
    run.started_at = agent.looked_at = time.time()
    run.save()
    agent.save()
    agent.record("woke", f"{agent.name} woke ({run.trigger}).", run=run.id)


def end(run: Heartbeat, summary: str = "", *, cancelled: bool = False) -> None:
    agent = Agent.get_by_id(run.agent_id)
    run.ended_at, run.summary, run.cancelled, agent.run_id = time.time(), summary, cancelled, None
    run.save()
    agent.save()
    agent.record("rested", f"{agent.name}'s heartbeat was cancelled." if cancelled else summary, run=run.id)
    if run.started_at:  # Or the mail that it was to read would bring it straight back.
        wake_for_mail(agent)


def cancel(agent_id: int) -> Heartbeat:
    with transaction():
        run = _current(Agent.get_by_id(agent_id))
        consultations.cancel(run.subject)
        end(run, cancelled=True)
    return run


def retry(agent_id: int) -> Heartbeat:
    """It goes on from where it failed."""
    with transaction():
        run = _current(Agent.get_by_id(agent_id))
        consultations.retry(run.subject)
    return run


VERBS = {"cancel": cancel, "retry": retry}


def retry_if_failed(agent: Agent) -> None:
    if agent.run_id and Consultation.get_by_id(agent.run_subject).ask:
        retry(agent.id)


def follow(agent: Agent) -> None:
    """It has been paused, resumed or changed. Its heartbeat stops, and goes on from there if it may."""
    if not agent.run_id:
        return wake_for_mail(agent)
    subject = agent.run_subject
    Consultation.update(model_lane=model_lane(agent)).where(Consultation.subject == subject).execute()
    return consultations.postpone(subject, 0) if agent.is_active else consultations.cancel(subject)


def find(agent: Agent, run_id: int) -> Heartbeat:
    if (run := numbered(Heartbeat, run_id)).agent_id != agent.id:
        raise NotFound(f"{agent.name} has no heartbeat {run_id}.", "HEARTBEAT_NOT_FOUND")
    return run


def keep_timers(project_id: int, expressions: Iterable[str]) -> None:
    """Agents with the same schedule share one timer, so that five hundred of them cost one job."""
    for expression in set(filter(None, expressions)):
        if _timed(project_id, expression).exists():
            schedules.put(TIMER, f"{project_id} {expression}", project_id, Cron(expression), catch_up=1)
        else:
            schedules.drop(TIMER, f"{project_id} {expression}")


def next_times(project: Project) -> dict[str, float]:
    """By expression."""
    ours = Schedule.select().where(Schedule.action == TIMER, Schedule.project_id == project.id)
    return {each.cron: each.due_at for each in ours}


def failed() -> "ModelSelect[Agent]":
    """Joined to the consultation that says why."""
    found = Agent.select().join(Consultation, on=Consultation.subject == Value("heartbeat-").concat(Agent.run_id))
    return found.where(Agent.run_id > 0, Consultation.ask.is_null(False))


def _current(agent: Agent) -> Heartbeat:
    if not agent.run_id:
        raise WrongState(f"{agent.name} has no heartbeat under way.", "NO_HEARTBEAT")
    return Heartbeat.get_by_id(agent.run_id)


def model_lane(agent: Agent) -> str:
    return f"planner {agent.model}".strip()


def _timed(project_id: int | None, expression: str) -> "ModelSelect[Agent]":
    ours = (Agent.project == project_id, Agent.schedule == expression, ~Agent.paused, ~Agent.deleted)
    return Agent.select(Agent.id).where(*ours)


def _news(*which: object) -> list[tuple[int, str, int]]:
    """An agent, a task of its own or delegated by it that has ended or failed since it last looked, and the chain."""
    has_ended = Task.outcome.is_null(False) & (Task.arrived_at > Agent.looked_at)
    has_failed = Task.ask.in_([Ask.ERROR, Ask.DECISION]) & (Task.updated_at > Agent.looked_at) & ~Task.archived
    agents = Agent.select(Agent.id, Task.id, Assignment.chain_id).where(*which, ~Task.deleted, has_ended | has_failed)
    is_own = (Task.assignee == Agent.slug) & (Task.project + 0 == Agent.project)
    own = agents.join(Task, on=is_own).join(Assignment)
    delegated = agents.join(Assignment, on=Assignment.delegator_id == Agent.id).join(Task)
    return rows(own | delegated)


def _fire(firing: Firing) -> None:
    """Only those with something new are woken, so the others cost nothing."""
    timed = _timed(firing.project_id, firing.subject.partition(" ")[2])
    resting = timed.where(Agent.run_id.is_null())
    theirs = (Mail.unread == True, Mail.trigger != "", Mail.project_id == firing.project_id)
    has_mail = Agent.slug.in_(Mail.select(Mail.recipient).where(*theirs))
    due = {*resting.where(has_mail).scalars(), *(agent_id for agent_id, _, _ in _news(Agent.id.in_(resting)))}
    for agent_id in sorted(due):
        wake(agent_id, Trigger.TIMER)
    broke = failed().where(Agent.id.in_(timed), Consultation.reason.contains(purse.ADVICE))
    for agent_id, period, at in rows(broke.select(Agent.id, Agent.budget_period, Consultation.failed_at)):
        if spending.day_of(at) < purse.first_day(period, time.time()):
            retry(agent_id)


schedules.ACTIONS[TIMER] = _fire
