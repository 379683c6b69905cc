"""A job is a row that exists from the moment work is due until its result is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from peewee import AutoField, BigIntegerField, BooleanField, CharField, DoubleField, IntegerField, TextField, fn

from fusion.stop import Stop, Stopped
from fusion.store.changes import Change, announce
from fusion.store.database import Row, one_write, transaction
from fusion.store.prepared import Prepared


class Job(Row):
    id = AutoField()
    kind = CharField()
    subject = CharField(index=True)  # Two jobs with one subject never run at the same time.
    project_id = IntegerField(null=True)
    phase = CharField(default="")  # For the audit trail, if its kind says too little.
    lane = CharField(default="")  # What it needs before it can start. Only its kind knows the meaning.
    need = CharField(default="")  # More of the same.
    blocked = BooleanField(default=False)  # It waits for other work, and the engine need not look at it.
    rank = BigIntegerField(default=0)  # For a kind that orders its own jobs.
    run_at = DoubleField(default=0, index=True)
    attempt = CharField(null=True, index=True)
    lease_until = DoubleField(null=True)
    pin = CharField(default="")  # In a cluster, which nodes may run it.
    node = CharField(default="")  # The one that runs it, or that it would rather run on.
    lost_leases = IntegerField(default=0)
    activity = TextField(default="")
    guest = TextField(default="")  # Someone else who is at work within the attempt just now.

    class Meta:
        indexes = (
            (("kind", "blocked", "project_id", "lane", "rank"), False),
            (("kind", "blocked", "run_at"), False),
        )


_BY_ATTEMPT = Prepared(lambda attempt: Job.select(Job.id).where(Job.attempt == attempt))
_CLAIMED = Prepared(lambda: Job.select().where(Job.attempt > ""))


def claimed() -> list[Job]:
    return _CLAIMED.rows()


def enqueue(kind: str, subject: str, project_id: int | None, *, at: float = 0, **placing: str | int) -> None:
    """`placing` may give its phase, lane, need, rank, pin and node."""
    Job.insert(kind=kind, subject=subject, project_id=project_id, run_at=at, **placing).execute()
    announce(Change(unseen=True))


def ensure(kind: str, subject: str, project_id: int | None, *, at: float = 0, pin: str = "") -> None:
    """Enqueue, unless the subject has a job of this kind that has not started. That one is then due by `at`."""
    waiting = Job.get_or_none(Job.subject == subject, Job.kind.concat("") == kind, fn.COALESCE(Job.attempt, "") == "")
    if not waiting or waiting.run_at > at:
        if waiting:
            waiting.delete_instance()
        enqueue(kind, subject, project_id, at=at, pin=pin)


def hasten(kind: str) -> None:
    Job.update(run_at=0).where(Job.kind == kind, Job.blocked == False, Job.run_at > 0).execute()
    announce(Change(unseen=True))


def interrupt(*conditions: object) -> None:
    """Take running jobs back. The engine stops them, and they wait to be admitted again."""
    Job.update(attempt=None, lease_until=None, activity="", guest="").where(Job.attempt > "", *conditions).execute()


def cancel(subject: str) -> bool:
    """Drop a subject's jobs, if it has any. The engine stops one that is running, and its result is refused."""
    return bool(Job.delete().where(Job.subject == subject).execute())


@dataclass(frozen=True)
class Attempt:
    """One run of a job."""

    job: Job
    stop: Stop = field(default_factory=Stop)

    def is_current(self) -> bool:
        return bool(_BY_ATTEMPT.first(self.job.attempt))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write, provided that this attempt is still the job's current one."""
        with transaction():
            if not self.is_current():
                raise Stopped
            yield

    def report(self, activity: str) -> None:
        """Say in a few words what is happening now."""
        self._show(activity=activity)

    @contextmanager
    def joined_by(self, guest: str) -> Iterator[None]:
        self._show(guest=guest)
        try:
            yield
        finally:
            self._show(guest="")

    def _show(self, **fields: str) -> None:
        with one_write():
            Job.update(**fields).where(Job.attempt == self.job.attempt).execute()
            self.announce_progress()

    def announce_progress(self) -> None:
        announce(Change(self.job.project_id, self.job.subject, chatter=True))
