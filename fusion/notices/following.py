"""Handing events to subscribers, in order and at least once.

A subscription is one job. Its phase names the follower, its rank is the id of the last event that it has dealt with,
and its need counts the failures since. The engine, which every commit wakes, admits it once a later event of the
follower's kinds exists. So recording an event does no more work, whichever process records it, and a crash loses none.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial

from peewee import ModelSelect, fn

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.stop import Stopped
from fusion.store import events
from fusion.store.events import Event
from fusion.store.prepared import Prepared

FOLLOW = "follow"
FIRST_RETRY = 10
LONGEST_RETRY = 900
LONGEST_RETRY_AFTER = 6 * 3600
MOST_AT_ONCE = 40  # Twice as many as there can be receivers, so those that hang cannot take every place.


class TryLater(Exception):
    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds  # The least to wait, if the other side named a time.


def retry_after(header: str | None) -> float:
    """The seconds that a Retry-After header asks for. It holds a number of them, or a date."""
    given, seconds = header or "", 0.0
    with suppress(ValueError, OverflowError):
        seconds = int(given) if given.isdigit() else parsedate_to_datetime(given).timestamp() - time.time()
    return max(0, min(seconds, LONGEST_RETRY_AFTER))


@dataclass(frozen=True)
class Follower:
    name: str
    kinds: tuple[str, ...] | Callable[[str], tuple[str, ...]]  # A function gives one subscriber's. Empty: every kind.
    deliver: Callable[[str, list[Event]], bool]
    """Given a subscriber and its next events, returns whether it sent anything. If it raises, it gets them again."""
    rest: float = 0  # Seconds after sending, in which events gather for the next delivery.
    batch: int = 1000
    pin: Callable[[str], str] = lambda subscriber: ""  # In a cluster, which nodes can deliver.

    def subscribe(self, subscriber: str) -> None:
        """From now on. Subscribing again keeps the place and ends a wait. The caller holds the transaction.

        Subscribe again just before a subscriber's kinds change, or it gets old events of the new kinds.
        """
        subject = self._subject(subscriber)
        before = Job.get_or_none(Job.subject == subject)
        owed = before and _news(before).get_or_none()
        place = owed.id - 1 if owed else events.last_id()
        jobs.cancel(subject)
        jobs.enqueue(FOLLOW, subject, None, phase=self.name, rank=place, pin=self.pin(subscriber))

    def hasten(self, subscriber: str) -> bool:
        """End a wait. Returns whether it is subscribed."""
        return bool(Job.update(run_at=0).where(Job.subject == self._subject(subscriber)).execute())

    def unsubscribe(self, subscriber: str) -> None:
        jobs.cancel(self._subject(subscriber))

    def _subject(self, subscriber: str) -> str:
        return f"{self.name}:{subscriber}"


FOLLOWERS: dict[str, Follower] = {}


def register(follower: Follower) -> Follower:
    FOLLOWERS[follower.name] = follower
    return follower


def _subscriber(job: Job) -> str:
    return job.subject.removeprefix(f"{job.phase}:")


def _kinds(job: Job) -> tuple[str, ...]:
    kinds = FOLLOWERS[job.phase].kinds
    return kinds(_subscriber(job)) if callable(kinds) else kinds


def _news(job: Job) -> "ModelSelect[Event]":
    return events.since(job.rank, _kinds(job)).order_by(Event.id)


@lru_cache(maxsize=128)
def _newest(kinds: tuple[str, ...]) -> Prepared:
    """The engine asks after every commit, for every subscriber."""
    return Prepared(lambda: events.since(0, kinds).select(fn.COALESCE(fn.MAX(Event.id), 0)))


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    places = list(due.select(Job.id, Job.subject, Job.phase, Job.rank).order_by(Job.run_at))
    behind = (job for job in places if job.phase in FOLLOWERS and job.rank < _newest(_kinds(job)).first()[0])
    return next((Job.get_by_id(job.id) for job in behind), None)


def _run(attempt: Attempt) -> Conclusion:
    job = attempt.job
    follower = FOLLOWERS[job.phase]
    if not (news := list(_news(job).limit(follower.batch))):
        raise Stopped  # Its kinds changed after it was admitted.
    try:
        sent = follower.deliver(_subscriber(job), news)
    except TryLater as later:
        return partial(_retry, job, later.seconds)
    at = time.time() + follower.rest * sent
    return partial(jobs.enqueue, FOLLOW, job.subject, None, phase=job.phase, rank=news[-1].id, pin=job.pin, at=at)


def _retry(job: Job, soonest: float = 0) -> None:
    failures = int(job.need or 0)
    at = time.time() + max(soonest, min(FIRST_RETRY * 2**failures, LONGEST_RETRY))
    jobs.enqueue(FOLLOW, job.subject, None, phase=job.phase, rank=job.rank, need=str(failures + 1), pin=job.pin, at=at)


JOB_KIND = JobKind(FOLLOW, _run, lambda job, reason: _retry(job), _admit, timeout=120, most_at_once=MOST_AT_ONCE)
