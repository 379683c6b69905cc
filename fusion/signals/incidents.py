"""What an alert does to the board. Callers hold the transaction.

Only an incident's first alert gives its task any words. What comes later is noted in Fusion's own words, and not as a
comment, so it neither steers an agent nor brings it text that nobody has read.
"""

import time
from typing import NamedTuple

from fusion.signals import history, wording
from fusion.signals.alerts import Alert
from fusion.signals.models import Incident, Outcome
from fusion.signals.sources import SUBJECT, Source
from fusion.store import events
from fusion.tasks import authoring, origins
from fusion.tasks.models import Priority, Task
from fusion.tasks.origins import Cause
from fusion.tasks.schemas import TaskChanges

MOST_UNFINISHED = 50
MOST_A_DAY = 100
EACH_NOTED = 10
THEN_EVERY = 100


class Effect(NamedTuple):
    outcome: Outcome
    result: str
    task_id: str | None = None


def of(task: Task) -> Incident | None:
    return Incident.get_or_none(Incident.task == task)


def report(source: Source, key: str, alert: Alert, *, by_hand: bool) -> Effect:
    """A person's replay passes the limits and a deleted card, and does not count as another firing."""
    last = Incident.select().where(Incident.key == key).order_by(Incident.id.desc()).first()
    if last and alert.run and alert.run < last.run:
        return Effect(Outcome.IGNORED, "A newer run has already reported.", last.task_id)
    if alert.resolved:
        return _resolve(source, last, alert) if last else Effect(Outcome.IGNORED, "It has no task to be resolved on.")
    if last and not last.task.is_put_away:
        return Effect(Outcome.JOINED, "Its task is open.", last.task_id) if by_hand else _repeat(source, last, alert)
    if last and _is_muted(last) and not by_hand:
        return Effect(Outcome.IGNORED, "You put its task away, so it is muted until it is resolved.", last.task_id)
    if not by_hand and (limit := _limit_reached(source)):
        if not history.matching(source.project, source.provider.name, Outcome.HELD).exists():
            text = f"Alerts from {wording.sender(source.provider)} get no task, because {limit}."
            events.record("signal:held", text, source.project.id, SUBJECT)
        return Effect(Outcome.HELD, f"Held back: {limit}.")
    return _open(source, key, alert, last)


def _open(source: Source, key: str, alert: Alert, last: Incident | None) -> Effect:
    past = f"It has fired before, as {last.task_id}." if last else ""
    # Either the last fix is not deployed yet or it did not help. Agents would go round in circles on both.
    never_stopped = bool(last and not last.resolved_at)
    if never_stopped:
        past += " It has not been resolved since, so check first whether that change has been deployed."
    cause = Cause(_kind(source), f"{key} {last and last.task_id}", wording.sender(source.provider), wording.link(alert))
    new = wording.task(source.provider, alert, past)
    task, _ = origins.file(source.project, new, cause, trusted=source.trusted and not never_stopped)
    Incident.create(key=key, task=task, level=alert.priority.level, run=alert.run)
    if last:
        _note(source, last, "returned", f"fired again, and is now {task.id}")
    return Effect(Outcome.CREATED, "Made a task.", task.id)


def _repeat(source: Source, incident: Incident, alert: Alert) -> Effect:
    incident.times += 1
    if incident.resolved_at or incident.times <= EACH_NOTED or incident.times % THEN_EVERY == 0:
        _note(source, incident, "repeated", f"fired again, {incident.times:,} times in all")
    if alert.priority.level > max(incident.level, Priority(incident.task.priority).level):
        authoring.edit(incident.task_id, TaskChanges(priority=alert.priority))
    incident.level = max(incident.level, alert.priority.level)
    incident.fired_at, incident.resolved_at, incident.run = time.time(), None, alert.run
    incident.save()
    return Effect(Outcome.JOINED, "Joined its task.", incident.task_id)


def _resolve(source: Source, incident: Incident, alert: Alert) -> Effect:
    was_resolved = bool(incident.resolved_at)
    incident.resolved_at, incident.run = incident.resolved_at or time.time(), alert.run
    incident.save()
    if was_resolved:
        return Effect(Outcome.IGNORED, "It was already resolved.", incident.task_id)
    _note(source, incident, "resolved", "is resolved")
    return Effect(Outcome.RESOLVED, "Noted on its task.", incident.task_id)


def _is_muted(incident: Incident) -> bool:
    """Finished tasks reach the archive by themselves, so that says nothing about what the user wants."""
    return not incident.resolved_at and (incident.task.deleted or not incident.task.outcome)


def _limit_reached(source: Source) -> str:
    theirs = origins.filed(source.project, _kind(source))
    if origins.unfinished(source.project, _kind(source)).count() >= MOST_UNFINISHED:
        return f"this source has {MOST_UNFINISHED} unfinished tasks"
    if theirs.where(Task.created_at > time.time() - 24 * 3600).count() >= MOST_A_DAY:
        return f"this source has made {MOST_A_DAY} tasks in 24 hours"
    return ""


def _note(source: Source, incident: Incident, kind: str, what: str) -> None:
    text = f"The alert from {wording.sender(source.provider)} {what}."
    events.record(f"signal:{kind}", text, source.project.id, incident.task_id)


def _kind(source: Source) -> str:
    return f"signal-{source.provider.name}"
