"""procrastinate, which takes each admitted job to its node, and whose heartbeats say which nodes are there."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import procrastinate
from procrastinate.jobs import Status
from procrastinate.worker import Worker
from psycopg import AsyncConnection

from fusion.engine.jobs import Job
from fusion.store import nodes
from fusion.store.database import db
from fusion.store.postgres import Postgres

TASK = "fusion.attempt"
HEARTBEAT = 2.0
MOST_AT_ONCE = 1000  # Admission has counted already.

log = logging.getLogger(__name__)
_sender = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())


def defer(job: Job) -> None:
    """In the caller's transaction, so it is sent if and only if the job's claim is stored."""
    _sender.configure_task(TASK, queue=job.node, connection=db.connection()).defer(attempt=job.attempt)


class Courier:
    def __init__(
        self, database: Postgres, node_id: str, run: Callable[[str], None], registered: Callable[[int], None]
    ) -> None:
        """`run` is given an attempt's id, in a thread of its own. `registered` is given each new worker's."""
        self._conninfo, self._queue, self._run, self._registered = database.conninfo, node_id, run, registered
        self._closing = threading.Event()
        self._worker: Worker | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_going, name="courier", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._closing.set()
            self.start_anew()
            thread.join(0.5)

    def start_anew(self) -> None:
        if self._worker:
            self._worker.stop()

    def _keep_going(self) -> None:
        """A worker stops when it loses the database. The attempts that it began go on in their threads."""
        logging.getLogger("procrastinate").setLevel(logging.CRITICAL)
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        while not self._closing.is_set():
            try:
                cause: object = asyncio.run(self._work())
            except Exception as error:
                cause = error.__cause__ or error
            if not self._closing.wait(0.5):
                log.warning("This node's worker stopped, and starts again: %s", cause)

    async def _work(self) -> str:
        pool: dict[str, Any] = {"min_size": 1, "max_size": 2, "timeout": 3, "reconnect_timeout": 3}
        connector = procrastinate.PsycopgConnector(conninfo=self._conninfo, configure=_autocommit, **pool)
        app = procrastinate.App(connector=connector)
        app.task(name=TASK)(self._attempt)
        async with app.open_async():
            self._worker = worker = Worker(
                app,
                queues=[self._queue],
                concurrency=MOST_AT_ONCE,
                delete_jobs="always",
                install_signal_handlers=False,
                fetch_job_polling_interval=HEARTBEAT,
                update_heartbeat_interval=HEARTBEAT,
                shutdown_graceful_timeout=0,
            )
            beside = asyncio.create_task(self._register_and_tidy(app, worker))
            beside.add_done_callback(lambda _: worker.stop())
            try:
                await worker.run()
            finally:
                beside.cancel()
                with suppress(asyncio.CancelledError):
                    await beside
        return "it lost touch with the database."

    async def _attempt(self, attempt: str) -> None:
        ended: Future[None] = Future()
        ended.set_running_or_notify_cancel()

        def run() -> None:
            try:
                self._run(attempt)
            finally:
                ended.set_result(None)

        threading.Thread(target=run, daemon=True).start()
        await asyncio.wrap_future(ended)

    async def _register_and_tidy(self, app: procrastinate.App, worker: Worker) -> None:
        """The engine queues a dead node's jobs anew, so procrastinate's records of them are only dropped."""
        while not worker.worker_id:
            await asyncio.sleep(0.01)
        await asyncio.to_thread(self._registered, worker.worker_id)
        while True:
            await asyncio.sleep(5 * nodes.SILENCE)
            for stalled in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=5 * nodes.SILENCE):
                with suppress(procrastinate.exceptions.ConnectorException):  # Another node was first.
                    await app.job_manager.finish_job(stalled, Status.ABORTED, delete_job=True)


async def _autocommit(connection: "AsyncConnection[Any]") -> None:
    """So that a node which freezes holds no lock on the queue."""
    await connection.set_autocommit(True)
