import time
from contextlib import contextmanager

from fusion import wiring
from fusion.engine import presence
from fusion.engine.engine import Engine
from fusion.engine.jobs import Job
from fusion.sandbox import choice
from fusion.store.database import db, sqlite, transaction
from fusion.tasks import configuration
from tests.support import TOKEN, processes_in, until
from tests.support.api import Api
from tests.support.reuse import app


class Board(Api):
    def __init__(self, repo, model):
        self.repo, self.model = repo, model
        self.project = configuration.add_project(str(repo.path))
        self.app = app()
        self.client = self.app.test_client()
        self.engine = Engine(wiring.JOB_KINDS)

    @contextmanager
    def open(self):
        with presence.claim(), sqlite.reusing_connections():
            self.set(testCommand="true", **({"allowUnsandboxed": True} if choice.in_force().problem else {}))
            yield self
            with transaction():
                Job.delete().execute()
            self.tick()
            self.engine.wait(10)

    def call(self, method, path, body=None, headers=None):
        headers = {"Authorization": f"Bearer {TOKEN}"} if headers is None else headers
        content = {"data": body} if isinstance(body, bytes) else {"json": body}
        response = self.client.open(path, method=method, headers=headers, **content)
        return response.status_code, response.json if response.is_json else response.data.decode(errors="replace")

    def page(self, path):
        status, html = self.call("GET", path)
        assert status == 200, html
        return html

    def tick(self):
        self.engine.tick(time.time())

    def step(self):
        """Start what is due and let it end. Returns whether there was anything."""
        before, was_busy = self._jobs(), self.engine.busy_with
        self.tick()
        self.engine.wait(60)
        return was_busy or self._jobs() != before

    def settle(self, task_id=None, later=0):
        """Run until nothing is due. `later` first brings every job that many seconds nearer."""
        with transaction():
            Job.update(run_at=Job.run_at - later).execute()
        while self.step():
            pass
        return task_id and self.task(task_id)

    def run_until(self, check):
        """Keep the engine going until `check` holds, perhaps in the middle of a job."""
        return until(lambda: self.tick() or check())

    def step_to(self, task_id, node):
        while self.task(task_id)["node"] != node:
            assert self.step(), self.task(task_id)

    def worktree(self, task_id):
        return self.project.folder / "worktrees" / task_id.lower()

    def _jobs(self):
        return db.execute_sql("SELECT * FROM job ORDER BY id").fetchall(), db.execute_sql(
            "SELECT COUNT(*) FROM event"
        ).fetchone()

    def sleepers(self):
        return processes_in(self.project.folder)
