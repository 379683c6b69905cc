"""Every target in these tests is a file, a server or a process that the test made."""

from functools import partial
from pathlib import Path

import pytest

from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store.home import home
from tests.sandbox.backends import SANDBOXES, policy_in, use


@pytest.fixture(params=SANDBOXES)
def backend(request, monkeypatch):
    use(request.param, monkeypatch)
    return request.param


@pytest.fixture
def policy(database, repo):
    return partial(policy_in, repo)


@pytest.fixture
def shell(backend, policy):
    return lambda *args, **more: Shell(policy(*args, **more), Stop(), allow_unsandboxed=backend == "none")


@pytest.fixture
def private(repo, database):
    files = [
        Path.home() / ".ssh/id_test",
        Path.home() / ".cargo/credentials.toml",
        home() / "token",
        repo.path / ".env",
    ]
    for path in files:
        path.parent.mkdir(exist_ok=True)
        path.write_text("private-words")
    return files
