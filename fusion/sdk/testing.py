"""A real, throw-away board with a plugin installed, for the plugin's own tests."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from werkzeug.test import TestResponse

from fusion import wiring
from fusion.engine import presence
from fusion.engine.engine import Engine
from fusion.plugins import host, models, plugins, running
from fusion.plugins.context import Context
from fusion.plugins.instance import Instance
from fusion.store.database import db, open_database
from fusion.tasks import configuration

_TOKEN = "a-token-for-this-test"


class Board:
    """It has no model, so a task waits at its first agent."""

    def __init__(self, repository: Path) -> None:
        self._project = configuration.add_project(str(repository))
        self._client, self._engine = wiring.create_app().test_client(), Engine(wiring.JOB_KINDS)
        self._slug = ""

    def install(self, source: str | Path, **settings: object) -> None:
        """`ctx` and the other methods are then about this plugin."""
        self._slug = plugins.install(self._project, str(source)).slug
        if settings:
            plugins.configure(self._project, self._slug, settings)

    @property
    def ctx(self) -> Context:
        """The plugin's own, to look at what it has stored or to call one of its functions."""
        return self._instance.context

    @property
    def module(self) -> Any:
        return self._instance.module

    def request(self, method: str, path: str, json: object = None) -> TestResponse:
        """Any address of the API, or any page. Whatever it causes has happened when this returns."""
        reply = self._client.open(path, method=method, json=json, headers={"Authorization": f"Bearer {_TOKEN}"})
        self.settle()
        return reply

    def get(self, path: str) -> TestResponse:
        return self.request("GET", path)

    def create_task(self, description: str, **fields: object) -> str:
        reply = self.request("POST", "/api/tasks", {"description": description, **fields})
        assert reply.status_code == 201, reply.text
        return str(reply.get_json()["id"])

    def settle(self) -> None:
        """Run hooks and nodes until nothing is due. Fails if the plugin has."""
        while self._step():
            pass
        errors = [row.error for row in models.every() if row.error]
        assert not errors, errors

    def _step(self) -> bool:
        started = self._engine.started
        self._engine.tick(time.time())
        self._engine.wait(60)
        return self._engine.started != started

    @property
    def _instance(self) -> Instance:
        instance = running.named(self._project.id, self._slug)
        assert instance, models.find(self._project, self._slug).reason
        return instance


@contextmanager
def board_with(source: str | Path, **settings: object) -> Iterator[Board]:
    """`source` is the plugin's folder. Your own board, settings and keys are out of its sight."""
    with tempfile.TemporaryDirectory() as scratch:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("FUSION_", "GIT_"))}
        with patch.dict(os.environ, kept | {"FUSION_HOME": f"{scratch}/data", "FUSION_TOKEN": _TOKEN}, clear=True):
            open_database()
            try:
                with presence.claim(), host.serving():
                    board = Board(_repository(Path(scratch, "project")))
                    board.install(source, **settings)
                    yield board
            finally:
                db.close()


def _repository(path: Path) -> Path:
    path.mkdir()
    for words in (
        "init --quiet --initial-branch=main",
        "config user.name Test",
        "config user.email test@example.invalid",
        "commit --quiet --allow-empty --no-gpg-sign --no-verify --message=Begin",
    ):
        subprocess.run(["git", *words.split()], cwd=path, check=True)
    return path
