import asyncio
import gc
import os

import pytest
from hypothesis import settings

from fusion.sandbox import choice
from fusion.store.database import db, open_database
from tests.support import TOKEN, environment, missing, postgres
from tests.support.board import Board
from tests.support.model import Model
from tests.support.repo import Repo
from tests.support.reuse import new_shared_database, open_new_database
from tests.support.server import Server

DEAR = ("browser", "server")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Keep each test's board in PostgreSQL.")


def pytest_xdist_auto_num_workers():
    """Two more than there are cores, since some tests wait for a time limit. Each worker costs seconds to start."""
    return min(os.cpu_count() + 2, 16)


def pytest_collection_modifyitems(items):
    """The long tests start first. They also stay together, so that fewer workers open a browser or fork servers."""
    items.sort(key=lambda item: [item.path.parent.name != "proofs", *(each not in item.fixturenames for each in DEAR)])


def pytest_sessionstart():
    """The libraries' objects are never garbage, and each full collection walks them all."""
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def away_from_playwright(request):
    """Once a browser is open its event loop counts as running in this thread, where `asyncio.run` would refuse."""
    loop = asyncio._get_running_loop()
    if "browser" not in request.fixturenames:
        asyncio._set_running_loop(None)
    yield
    if loop:
        asyncio._set_running_loop(loop)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys, git settings or board."""
    wanted = environment(tmp_path)
    for name in set(os.environ) - set(wanted):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name, value in wanted.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def postgresql():
    if not postgres.PROGRAMS:
        missing("PostgreSQL is not installed")
    with postgres.running() as server:
        yield server


@pytest.fixture
def shared_database(postgresql, monkeypatch):
    """A new board on PostgreSQL, which this process and those that it starts will open."""
    monkeypatch.setenv("FUSION_CLUSTER_KEY", postgres.KEY)
    with new_shared_database(postgresql) as url:
        monkeypatch.setenv("FUSION_DATABASE_URL", url)
        yield url


@pytest.fixture
def database(request):
    is_asked_for = request.config.getoption("postgresql") and not request.node.get_closest_marker("sqlite")
    if is_asked_for or "shared_database" in request.fixturenames or "FUSION_DATABASE_URL" in os.environ:
        request.getfixturevalue("shared_database")
        open_database()
    else:
        open_new_database()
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
    server = Server(tmp_path, repo, model, TOKEN, forked=True)
    yield server
    server.kill()
