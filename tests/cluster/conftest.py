import pytest

from tests.support.cluster import Node, Steady, give_a_remote


@pytest.fixture
def steady(monkeypatch):
    with Steady().serving() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        yield model


@pytest.fixture
def remote(repo, tmp_path):
    return give_a_remote(repo, tmp_path / "remote.git")


@pytest.fixture
def node(shared_database, tmp_path, repo, steady):
    """Makes a node, which the test then starts."""
    made = []
    yield lambda name, **variables: made.append(Node(tmp_path, name, repo, steady, **variables)) or made[-1]
    for each in made:
        each.kill()
