"""Starting, stopping and following a job that talks to a model outside any task. `pipeline.consulting` runs it."""

import time
from collections.abc import Iterable, Sequence

from peewee import CharField, DoubleField, IntegerField, TextField

from fusion.engine import jobs
from fusion.engine.jobs import Job
from fusion.engine.presence import engine_is_up
from fusion.errors import WrongState
from fusion.harness.conversations import Conversation, Turn
from fusion.harness.transcript import Entry
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import Row, transaction
from fusion.store.projects import Project
from fusion.tasks import lanes
from fusion.tasks.gate import Gate
from fusion.tasks.standing import Action, Standing, Status, no_obstacle
from fusion.workflow.outcomes import Ask

LANE = lanes.CONSULTING


class Consultation(Row):
    subject = CharField(primary_key=True)
    kind = CharField()  # Of its job.
    project_id = IntegerField()
    model_lane = CharField()  # After a space may come a model, which is used in place of the lane's.
    request = IntegerField(default=0)  # Counts the times that it has begun.
    spending_since = DoubleField(default=time.time)
    ask = CharField(null=True, index=True)  # Set, with the next two, while it has failed.
    reason = TextField(default="")
    failed_at = DoubleField(default=0)


def begin(kind: str, subject: str, project_id: int, *, model_lane: str = "planner", new_budget: bool = False) -> None:
    """Queue the job, in place of any that the subject has. A subject that recurs for ever asks for a `new_budget`."""
    with transaction():
        known = Consultation.get_or_none(Consultation.subject == subject)
        found = known or Consultation.create(subject=subject, kind=kind, project_id=project_id, model_lane=model_lane)
        found.kind, found.model_lane, found.request = kind, model_lane, found.request + 1
        found.spending_since = time.time() if new_budget else found.spending_since
        _queue(found)


def cancel(subject: str) -> None:
    """Its agent stops at once, and whatever it would have handed in is refused."""
    with transaction():
        jobs.cancel(subject)
        Consultation.update(ask=None, reason="").where(Consultation.subject == subject).execute()


def forget(subject: str) -> None:
    """Delete all that was said. What it cost stays."""
    with transaction():
        Turn.delete().where(
            Turn.conversation.in_(Conversation.select().where(Conversation.subject == subject))
        ).execute()
        for model in (Conversation, Entry, Consultation):
            model.delete().where(model.subject == subject).execute()


def retry(subject: str) -> None:
    """Go on from where it failed, with every budget renewed."""
    with transaction():
        if not (found := Consultation.get_or_none(Consultation.subject == subject, Consultation.ask.is_null(False))):
            raise WrongState("It has not failed, so there is nothing to try again.", "NOT_FAILED")
        for conversation in list(Conversation.select().where(Conversation.subject == subject)):
            if conversation.result is None:
                conversation.begin(conversation.request)
                conversation.save()
        found.spending_since = time.time() if found.ask == Ask.BUDGET else found.spending_since
        _queue(found)


def standings(project: Project, subjects: Sequence[str]) -> dict[str, Standing]:
    """Of those that are queued, running or failed. The others are left out."""
    gate, engine_up = Gate(project, time.time()), engine_is_up()
    failed = Consultation.select().where(Consultation.subject.in_(subjects), Consultation.ask.is_null(False))
    found = {each.subject: Standing(Status.FAILED, each.reason, actions=(Action.RETRY,)) for each in failed}
    for job in Job.select().where(Job.subject.in_(subjects), Job.lane == LANE):
        if engine_up and job.attempt:
            found[job.subject] = Standing(Status.RUNNING, activity=job.activity)
        else:
            found[job.subject] = Standing(Status.QUEUED, gate.consulting_obstacle(job.need) or no_obstacle(engine_up))
    return found


def postpone(subject: str, until: float) -> None:
    _queue(Consultation.get_by_id(subject), until)


def hold(job: Job, ask: Ask, reason: str) -> None:
    Consultation.update(ask=ask, reason=reason, failed_at=time.time()).where(
        Consultation.subject == job.subject
    ).execute()
    events.record(f"{job.kind}:failed", reason, job.project_id, job.subject)


def look_again(asks: Iterable[Ask], project: Project | None) -> None:
    """A setting has changed, which may free those that failed for these reasons, and any that was postponed."""
    Job.update(run_at=0).where(Job.lane == LANE, Job.run_at > 0).execute()
    failed = Consultation.select().where(Consultation.ask.in_(list(asks)))
    for each in list(failed.where(Consultation.project_id == project.id) if project else failed):
        _queue(each)


def _queue(found: Consultation, at: float = 0) -> None:
    found.ask, found.reason = None, ""
    found.save()
    jobs.cancel(found.subject)
    jobs.enqueue(found.kind, found.subject, found.project_id, at=at, lane=LANE, need=found.model_lane)
    announce(Change(found.project_id, found.subject))
