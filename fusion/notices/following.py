"""Handing events to subscribers, in order and at least once.

A subscription is one job. Its phase names the follower, its rank is the id of the last event that it has dealt with,
and its need counts the failures since. The engine, which every commit wakes, admits it once a later event of the
follower's kinds exists. So recording an event does no more work, whichever process records it, and a crash loses none.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from peewee import ModelSelect

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.store import events
from fusion.store.events import Event

FOLLOW = "follow"
FIRST_RETRY = 10
LONGEST_RETRY = 900


class TryLater(Exception):
    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds  # The least to wait, if the other side named a time.


@dataclass(frozen=True)
class Follower:
    name: str
    kinds: tuple[str, ...]  # Empty: every kind.
    deliver: Callable[[str, list[Event]], bool]
    """Given a subscriber and its next events, returns whether it sent anything. If it raises, it gets them again."""
    rest: float = 0  # Seconds after sending, in which events gather for the next delivery.
    batch: int = 1000

    def subscribe(self, subscriber: str) -> None:
        """From now on. Subscribing again keeps the place and ends a wait. The caller holds the transaction."""
        subject = self._subject(subscriber)
        before = Job.get_or_none(Job.subject == subject)
        jobs.cancel(subject)
        jobs.enqueue(FOLLOW, subject, None, phase=self.name, rank=before.rank if before else events.last_id())

    def unsubscribe(self, subscriber: str) -> None:
        jobs.cancel(self._subject(subscriber))

    def _subject(self, subscriber: str) -> str:
        return f"{self.name}:{subscriber}"


FOLLOWERS: dict[str, Follower] = {}


def register(follower: Follower) -> Follower:
    FOLLOWERS[follower.name] = follower
    return follower


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    places = list(due.select(Job.id, Job.phase, Job.rank).order_by(Job.run_at))
    newest = {name: events.last_id(FOLLOWERS[name].kinds) for name in FOLLOWERS.keys() & {job.phase for job in places}}
    return next((Job.get_by_id(job.id) for job in places if job.rank < newest.get(job.phase, 0)), None)


def _run(attempt: Attempt) -> Conclusion:
    job = attempt.job
    follower = FOLLOWERS[job.phase]
    news = list(events.since(job.rank, follower.kinds).order_by(Event.id).limit(follower.batch))
    try:
        sent = follower.deliver(job.subject.removeprefix(f"{follower.name}:"), news)
    except TryLater as later:
        return partial(_retry, job, later.seconds)
    at = time.time() + follower.rest * sent
    return partial(jobs.enqueue, FOLLOW, job.subject, None, phase=job.phase, rank=news[-1].id, at=at)


def _retry(job: Job, soonest: float = 0) -> None:
    failures = int(job.need or 0)
    at = time.time() + max(soonest, min(FIRST_RETRY * 2**failures, LONGEST_RETRY))
    jobs.enqueue(FOLLOW, job.subject, None, phase=job.phase, rank=job.rank, need=str(failures + 1), at=at)


JOB_KIND = JobKind(FOLLOW, _run, lambda job, reason: _retry(job), _admit, timeout=120, most_at_once=8)
