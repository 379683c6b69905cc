"""Starting due jobs, keeping their leases, and stopping those that are no longer wanted."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from peewee import ModelSelect, fn

from fusion.engine import presence
from fusion.engine.jobs import Attempt, Job
from fusion.errors import FusionError
from fusion.stop import Stopped
from fusion.store import events
from fusion.store.changes import Change, listening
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
        self.started = 0  # Attempts, ever.

    def tick(self, now: float) -> float:
        """Do all that is due at `now`, and return the time to look again."""
        with transaction(), events.acting(actor="engine"):
            self._supervise(now)
            self._requeue_expired(now)
            for job in self._claim_due(now):
                db.after_commit(partial(self._launch, self._kinds[job.kind], Attempt(job)))
            (soonest,) = _SOONEST.first(now)
        return float(min(soonest or float("inf"), now + LONGEST_SLEEP))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Tick in a thread whenever something is committed or falls due."""
        thread = threading.Thread(target=self._loop, name="engine", daemon=True)
        with presence.claim(), listening(self._notice):
            with transaction():  # Holding the folder's lock proves that every earlier lease's holder is dead.
                Job.update(lease_until=0).where(Job.attempt.is_null(False)).execute()
            thread.start()
            try:
                yield
            finally:
                self._closing = True
                self._wake.set()
                thread.join()
                for each in list(self._running.values()):
                    each.attempt.stop.request()
                self.wait(1.5)

    @property
    def busy_with(self) -> list[str]:
        return list(self._running)

    def wait(self, seconds: float) -> None:
        """For the attempts that are running now to end."""
        deadline = time.monotonic() + seconds
        for each in list(self._running.values()):
            each.thread.join(max(0, deadline - time.monotonic()))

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
        current = {job.attempt: job for job in Job.select(Job.attempt, Job.lease_until).where(Job.attempt.in_(ours))}
        if any((job.lease_until or 0) < now + LEASE - LONGEST_SLEEP for job in current.values()):
            Job.update(lease_until=now + LEASE).where(Job.attempt.in_(ours)).execute()
        for each in running:
            job, each.seconds = each.attempt.job, each.seconds + elapsed
            limit = self._kinds[job.kind].timeout
            if job.attempt not in current:
                each.attempt.stop.request()
            elif each.seconds > limit:
                self._give_up(job, f"It was stopped after working for {limit / 60:.0f} minutes, the limit.")
                each.attempt.stop.request()

    def _requeue_expired(self, now: float) -> None:
        for job in _EXPIRED.rows(now):
            if job.lost_leases < MOST_LOST_LEASES:
                _release(job, lost_leases=job.lost_leases + 1)
            else:
                self._give_up(job, f"Fusion died {job.lost_leases + 1} times while doing this step.")

    def _give_up(self, job: Job, reason: str) -> None:
        job.delete_instance()
        self._kinds[job.kind].fail(job, reason)

    def _claim_due(self, now: float) -> list[Job]:
        busy = [each.attempt.job for each in list(self._running.values())]
        claimed: list[Job] = []
        for kind in self._kinds.values():
            while _ANY_DUE.first(kind.name, now):
                if sum(job.kind == kind.name for job in (*busy, *claimed)) >= kind.most_at_once:
                    break
                taken = [job.subject for job in (*busy, *claimed)]
                if not (job := kind.admit(_due(kind.name, now).where(Job.subject.not_in(taken)), now)):
                    break
                job.attempt, job.lease_until = uuid.uuid4().hex, now + LEASE
                job.save()
                claimed.append(job)
        return claimed

    def _launch(self, kind: JobKind, attempt: Attempt) -> None:
        thread = threading.Thread(target=self._work, args=(kind, attempt), name=attempt.job.subject, daemon=True)
        self._running[attempt.job.subject] = _Running(attempt, thread)
        self.started += 1
        thread.start()

    def _work(self, kind: JobKind, attempt: Attempt) -> None:
        job = attempt.job
        origin = {"run": job.attempt, "phase": job.phase or job.kind, "project_id": job.project_id}
        try:
            with events.acting(actor="engine", subject=job.subject, **origin):
                self._run(kind, attempt)
        except Exception:
            log.exception("The end of %s could not be stored. Its lease will expire.", attempt.job.subject)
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
            with suppress(Stopped), attempt.transaction():
                if requeue:
                    _release(attempt.job)
                else:
                    attempt.job.delete_instance()
                    if conclusion:
                        conclusion()
            # Still under the write lock, so no tick sees the next job while this one seems to hold its subject.
            db.after_commit(partial(self._running.pop, attempt.job.subject))


def _due(kind: str, now: float) -> "ModelSelect[Job]":
    # COALESCE keeps the planner off the index of attempts, where nearly every job has none.
    free = Job.select().where(Job.kind == kind, Job.blocked == False)
    return free.where(fn.COALESCE(Job.attempt, "") == "", Job.run_at <= now)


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
