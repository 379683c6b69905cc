import os

import pytest
from hypothesis import settings

from fusion.sandbox import choice
from fusion.store.database import db, open_database
from tests.support import TOKEN, environment, missing
from tests.support.board import Board
from tests.support.model import Model
from tests.support.repo import Repo
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """Tests spend much of their time waiting for processes."""
    return min(os.cpu_count() + 2, 16)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, git settings or board."""
    wanted = environment(tmp_path)
    for name in set(os.environ) - set(wanted):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def database():
    open_database()
    yield
    db.close()


@pytest.fixture
def sandbox():
    if problem := choice.in_force().problem:
        missing(problem)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def model(monkeypatch):
    with Model().serving() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        yield model


@pytest.fixture
def board(database, repo, model):
    """The whole product in this process, with an engine that the test steps."""
    with Board(repo, model).open() as board:
        yield board


@pytest.fixture
def server(tmp_path, repo, model):
    """`fusion serve` as a process of its own. Call `start`."""
    server = Server(tmp_path, repo, model, TOKEN)
    yield server
    server.kill()
