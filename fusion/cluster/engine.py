"""The engine of one node among several.

Any node admits jobs for all, in the transaction that made them due, and procrastinate takes each to the node that was
chosen. Leases and attempt ids are those of one machine, so a node that comes back late finds that it can store nothing.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fusion.cluster import courier
from fusion.engine import jobs
from fusion.engine.engine import LEASE, Engine, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.errors import DatabaseLost
from fusion.store import changes, events, identity, nodes, settings
from fusion.store.changes import Change, announce
from fusion.store.database import db, transaction
from fusion.store.nodes import Node
from fusion.store.postgres import Postgres
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.tasks.placement import Placement

LOOK_EVERY = 2.0  # Nothing announces that a node has gone.

log = logging.getLogger(__name__)

_BY_ATTEMPT = Prepared(lambda attempt: Job.select().where(Job.attempt == attempt))


class NodeEngine(Engine):
    def __init__(self, kinds: Sequence[JobKind], database: Postgres) -> None:
        super().__init__(kinds)
        self._id = identity.node_id()
        self._courier = courier.Courier(database, self._id, self._take, self._register)
        self._door = threading.Lock()
        self._look_at = 0.0
        self._live: list[str] = []  # At the last look.
        self._among: list[Node] = []  # For the admission under way, which holds the writers' lock.
        self._registered_at = time.monotonic()

    def tick(self, now: float) -> float:
        """Other nodes' changes come admitted, so for those it is enough to stop what they have cancelled."""
        if now >= self._look_at:
            self._look_at = now + LOOK_EVERY
            soonest = super().tick(now)
        else:
            self._supervise(now)
            soonest = self._soonest(now)
        self._look_at = min(self._look_at, soonest)
        return self._look_at

    @contextmanager
    def _taking_over(self) -> Iterator[None]:
        with transaction():  # Holding the folder's lock proves that this node's earlier leases' holder is dead.
            Job.update(lease_until=0).where(Job.attempt > "", Job.node == self._id).execute()
        changes.ADMITTERS.append(self._admit_at_once)
        with self._courier.running():
            try:
                yield
            finally:
                changes.ADMITTERS.remove(self._admit_at_once)

    def _wind_down(self) -> None:
        """It leaves the cluster first, so that what it gives back goes to the others."""
        try:
            self._register(None)
        finally:
            super()._wind_down()

    def _register(self, worker: int | None) -> None:
        with transaction():
            Node.update(worker=None if self._closing else worker, seen_at=time.time()).where(
                Node.id == self._id
            ).execute()
            announce(Change())
        self._registered_at = time.monotonic()

    def _notice(self, change: Change) -> None:
        if change == Change():  # From a command, which admits nothing itself.
            self._look_at = 0
        super()._notice(change)

    def _expired(self, now: float) -> list[Job]:
        live = [node.id for node in nodes.live()]
        if live != self._live:
            self._live = live
            announce(Change())
        if self._id not in live and time.monotonic() - self._registered_at > nodes.SILENCE:
            self._registered_at = time.monotonic()
            self._courier.start_anew()  # It was away for so long that its heartbeat has been forgotten.
        return [
            job for job in jobs.claimed() if (job.lease_until or 0) < now or (job.node not in live and self._id in live)
        ]

    def _admit_at_once(self) -> None:
        """A fault here must not undo the change that it follows. The next look tries again."""
        try:
            with db.savepoint(), events.acting(actor="engine"):
                self._admit(time.time())
        except DatabaseLost:
            raise
        except Exception:
            log.exception("The engine could not look for work. It will try again.")

    def _admit(self, now: float) -> None:
        if live := nodes.live():
            self._among = live
            super()._admit(now)

    def _busy(self) -> list[Job]:
        return jobs.claimed()

    def _start(self, job: Job, now: float) -> bool:
        project = Project.with_id(job.project_id)
        if not (node := Placement(self._among, project, settings.of(project), now).choose(job)):
            return False
        job.node = node.id
        self._claim(job, now)
        courier.defer(job)
        return True

    def _take(self, attempt_id: str) -> None:
        """It waits for an earlier attempt on the same subject, which has been cancelled but may not have ended."""
        deadline = time.monotonic() + LEASE
        while not self._closing and time.monotonic() < deadline:
            try:
                if not (job := next(iter(_BY_ATTEMPT.rows(attempt_id)), None)):
                    return
            except DatabaseLost:
                return
            with self._door:
                if not (earlier := self._running.get(job.subject)):
                    self._enrol(attempt := Attempt(job), threading.current_thread())
            if not earlier:
                threading.current_thread().name = job.subject
                self._wake.set()  # It may have been cancelled just now.
                self._work(self._kinds[job.kind], attempt)
                return
            earlier.thread.join(1)
