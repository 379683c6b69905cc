"""Starting due jobs, keeping their leases, and stopping those that are no longer wanted."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from peewee import SQL, ModelSelect, ValuesList, fn

from fusion.engine import presence
from fusion.engine.jobs import Attempt, Job
from fusion.errors import DatabaseLost, FusionError
from fusion.stop import Stopped
from fusion.store import events
from fusion.store.changes import Change, announce, listening
from fusion.store.database import db, transaction
from fusion.store.prepared import Prepared

LONGEST_SLEEP = 10.0
LEASE = 3 * LONGEST_SLEEP
MOST_LOST_LEASES = 10

log = logging.getLogger(__name__)

Conclusion = Callable[[], None]


def in_order(due: "ModelSelect[Job]", now: float) -> Job | None:
    return due.order_by(Job.run_at).get_or_none()


@dataclass(frozen=True)
class JobKind:
    name: str
    run: Callable[[Attempt], Conclusion | None]
    """Does the slow part. What it returns is called in the transaction that ends the job."""
    fail: Callable[[Job, str], None]
    """Records why the job was given up, in the transaction that ends it."""
    admit: Callable[["ModelSelect[Job]", float], Job | None] = in_order
    """Chooses the next of its due jobs that may start, in the transaction that claims it."""
    timeout: float = 6 * 3600
    most_at_once: int = 1000


@dataclass
class _Running:
    attempt: Attempt
    thread: threading.Thread
    seconds: float = 0


class Engine:
    def __init__(self, kinds: Sequence[JobKind]) -> None:
        self._kinds = {kind.name: kind for kind in kinds}
        self._running: dict[str, _Running] = {}  # By subject.
        self._wake = threading.Event()
        self._closing = False
        self._last_tick: float | None = None
        self._renewed_at = 0.0
        self._kinds_due = Prepared(partial(_kinds_due, list(self._kinds)))
        self.started = 0  # Attempts, ever.

    def tick(self, now: float) -> float:
        """Do all that is due at `now`, and return the time to look again."""
        with transaction(), events.acting(actor="engine"):
            self._supervise(now)
            self._renew(now)
            self._requeue_expired(now)
            self._admit(now)
            return self._soonest(now)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Tick in a thread whenever something is committed or falls due."""
        thread = threading.Thread(target=self._loop, name="engine", daemon=True)
        with presence.claim(), listening(self._notice), self._taking_over():
            thread.start()
            try:
                yield
            finally:
                self._closing = True
                self._wake.set()
                thread.join()
                self._wind_down()

    @property
    def busy_with(self) -> list[str]:
        return list(self._running)

    def wait(self, seconds: float) -> None:
        """For the attempts that are running now to end."""
        deadline = time.monotonic() + seconds
        for each in list(self._running.values()):
            each.thread.join(max(0, deadline - time.monotonic()))

    @contextmanager
    def _taking_over(self) -> Iterator[None]:
        with transaction():  # Holding the folder's lock proves that every earlier lease's holder is dead.
            Job.update(lease_until=0).where(Job.attempt.is_null(False)).execute()
        yield

    def _wind_down(self) -> None:
        for each in list(self._running.values()):
            each.attempt.stop.request()
        self.wait(1.5)

    def _soonest(self, now: float) -> float:
        return float(min(_SOONEST.first(now)[0] or float("inf"), now + LONGEST_SLEEP))

    def _notice(self, change: Change) -> None:
        if not change.chatter:
            self._wake.set()

    def _loop(self) -> None:
        while True:
            self._wake.clear()
            if self._closing:
                break
            try:
                pause = self.tick(time.time()) - time.time()
            except DatabaseLost as error:
                log.warning("%s", error)
                pause = 1
            except Exception:
                log.exception("The engine could not look for work. It will try again.")
                pause = 1
            self._wake.wait(max(0, pause))
        db.close()

    def _supervise(self, now: float) -> None:
        # A longer gap between ticks means that the machine slept, which is not time spent working.
        elapsed = 0 if self._last_tick is None else min(now - self._last_tick, LEASE)
        self._last_tick = now
        if not (running := list(self._running.values())):
            return
        ours = [each.attempt.job.attempt for each in running]
        current = set(Job.select(Job.attempt).where(Job.attempt.in_(ours)).scalars())
        for each in running:
            job, each.seconds = each.attempt.job, each.seconds + elapsed
            limit = self._kinds[job.kind].timeout
            if job.attempt not in current:
                each.attempt.stop.request()
            elif each.seconds > limit:
                self._give_up(job, f"It was stopped after working for {limit / 60:.0f} minutes, the limit.")
                each.attempt.stop.request()

    def _renew(self, now: float) -> None:
        if now - self._renewed_at >= LONGEST_SLEEP / 2 and self._running:
            ours = [each.attempt.job.attempt for each in list(self._running.values())]
            Job.update(lease_until=now + LEASE).where(Job.attempt.in_(ours)).execute()
            self._renewed_at = now

    def _expired(self, now: float) -> list[Job]:
        return _EXPIRED.rows(now)

    def _requeue_expired(self, now: float) -> None:
        for job in self._expired(now):
            if job.lost_leases < MOST_LOST_LEASES:
                _release(job, lost_leases=job.lost_leases + 1)
                announce(Change(job.project_id, job.subject))
            else:
                self._give_up(job, f"Fusion died {job.lost_leases + 1} times while doing this step.")

    def _give_up(self, job: Job, reason: str) -> None:
        with transaction(), events.acting(actor="engine"):
            if Job.delete().where(Job.attempt == job.attempt).execute():
                self._kinds[job.kind].fail(job, reason)

    def _admit(self, now: float) -> None:
        if not (waiting := {name for (name,) in self._kinds_due.run(now)}):
            return
        busy = self._busy()
        for kind in (kind for kind in self._kinds.values() if kind.name in waiting):
            due = _due(kind.name, now)
            while sum(job.kind == kind.name for job in busy) < kind.most_at_once:
                if not (job := kind.admit(due.where(Job.subject.not_in([job.subject for job in busy])), now)):
                    break
                if self._start(job, now):
                    busy.append(job)
                else:  # Nor could any other that needs the same.
                    alike = fn.COALESCE(Job.project_id, 0) == (job.project_id or 0)
                    due = due.where(~(alike & (Job.pin == job.pin) & (Job.lane == job.lane) & (Job.need == job.need)))
                if not _ANY_DUE.first(kind.name, now):
                    break

    def _busy(self) -> list[Job]:
        return [each.attempt.job for each in list(self._running.values())]

    def _start(self, job: Job, now: float) -> bool:
        """Returns whether there was anywhere to run it."""
        self._claim(job, now)
        db.after_commit(partial(self._launch, self._kinds[job.kind], Attempt(job)))
        return True

    def _claim(self, job: Job, now: float) -> None:
        job.attempt, job.lease_until = uuid.uuid4().hex, now + LEASE
        job.save()

    def _launch(self, kind: JobKind, attempt: Attempt) -> None:
        thread = threading.Thread(target=self._work, args=(kind, attempt), name=attempt.job.subject, daemon=True)
        self._enrol(attempt, thread)
        thread.start()

    def _enrol(self, attempt: Attempt, thread: threading.Thread) -> None:
        self._running[attempt.job.subject] = _Running(attempt, thread)
        self.started += 1

    def _work(self, kind: JobKind, attempt: Attempt) -> None:
        job = attempt.job
        origin = {"run": job.attempt, "phase": job.phase or job.kind, "project_id": job.project_id}
        try:
            with events.acting(actor="engine", subject=job.subject, **origin):
                self._run(kind, attempt)
        except Exception as error:
            is_a_bug = not isinstance(error, DatabaseLost)
            log.error("The end of %s could not be stored. Its lease will expire.", job.subject, exc_info=is_a_bug)
            self._running.pop(attempt.job.subject, None)
        finally:
            db.close()
            self._wake.set()

    def _run(self, kind: JobKind, attempt: Attempt) -> None:
        try:
            self._end(attempt, kind.run(attempt))
        except Stopped:
            self._end(attempt, None, requeue=True)
        except Exception as error:
            self._end(attempt, partial(kind.fail, attempt.job, _sentence(attempt.job, error)))

    def _end(self, attempt: Attempt, conclusion: Conclusion | None, *, requeue: bool = False) -> None:
        with transaction():
            if attempt.is_current():
                if requeue:
                    _release(attempt.job)
                else:
                    attempt.job.delete_instance()
                    if conclusion:
                        conclusion()
                announce(Change(unseen=True))  # What it held is free.
            # Still under the write lock, so no tick sees the next job while this one seems to hold its subject.
            db.after_commit(partial(self._running.pop, attempt.job.subject))


def _due(kind: object, now: float) -> "ModelSelect[Job]":
    # COALESCE keeps the planner off the index of attempts, where nearly every job has none.
    free = Job.select().where(Job.kind == kind, Job.blocked == False)
    return free.where(fn.COALESCE(Job.attempt, "") == "", Job.run_at <= now)


def _kinds_due(kinds: list[str], now: float) -> Any:
    """One question for all kinds, each of which the index answers at once."""
    names, name = ValuesList([(kind,) for kind in kinds], alias="kinds"), SQL("column1")
    return Job.select(name).from_(names).where(fn.EXISTS(_due(name, now).select(Job.id)))


_ANY_DUE = Prepared(lambda kind, now: _due(kind, now).select(Job.id).limit(1))
_EXPIRED = Prepared(lambda now: Job.select().where(Job.attempt > "", Job.lease_until < now))
_SOONEST = Prepared(lambda now: Job.select(fn.MIN(Job.run_at)).where(Job.run_at > now))


def _release(job: Job, **more: int) -> None:
    Job.update(attempt=None, lease_until=None, activity="", guest="", **more).where(Job.id == job.id).execute()


def _sentence(job: Job, error: Exception) -> str:
    if isinstance(error, FusionError):
        return str(error)
    log.error("%s job for %s failed", job.kind, job.subject, exc_info=error)
    return f"An unexpected error stopped it ({type(error).__name__}: {error}). The server's log has the details."
