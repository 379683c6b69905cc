"""A job is a row that exists from the moment work is due until its result is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from peewee import AutoField, BigIntegerField, BooleanField, CharField, DoubleField, IntegerField, TextField

from fusion.stop import Stop, Stopped
from fusion.store.changes import Change, announce
from fusion.store.database import Row, transaction


class Job(Row):
    id = AutoField()
    kind = CharField()
    subject = CharField(index=True)  # Two jobs with one subject never run at the same time.
    project_id = IntegerField(null=True)
    lane = CharField(default="")  # What it needs before it can start. Only its kind knows the meaning.
    blocked = BooleanField(default=False)  # It waits for other work, and the engine need not look at it.
    rank = BigIntegerField(default=0)  # Lowest first.
    run_at = DoubleField(default=0, index=True)
    attempt = CharField(null=True, index=True)
    lease_until = DoubleField(null=True)
    lost_leases = IntegerField(default=0)
    activity = TextField(default="")

    class Meta:
        indexes = ((("kind", "blocked", "project_id", "lane", "rank"), False),)


def enqueue(kind: str, subject: str, project_id: int | None, *, lane: str = "", rank: int = 0, at: float = 0) -> None:
    Job.insert(kind=kind, subject=subject, project_id=project_id, lane=lane, rank=rank, run_at=at).execute()
    announce(Change(project_id, subject))


def cancel(subject: str) -> bool:
    """Drop a subject's jobs, if it has any. The engine stops one that is running, and its result is refused."""
    return bool(Job.delete().where(Job.subject == subject).execute())


@dataclass(frozen=True)
class Attempt:
    """One run of a job."""

    job: Job
    stop: Stop = field(default_factory=Stop)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write, provided that this attempt is still the job's current one."""
        with transaction():
            if not Job.select(Job.id).where(Job.attempt == self.job.attempt).exists():
                raise Stopped
            yield

    def report(self, activity: str) -> None:
        """Say in a few words what is happening now."""
        with transaction():
            Job.update(activity=activity).where(Job.attempt == self.job.attempt).execute()
            self.announce_progress()

    def announce_progress(self) -> None:
        announce(Change(self.job.project_id, self.job.subject, chatter=True))
