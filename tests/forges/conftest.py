import pytest

from fusion.forges import client, responding
from tests.signals.support import set_up
from tests.support.forge import hosting


@pytest.fixture
def provider():
    return "github"


@pytest.fixture
def forge(board, repo, provider, monkeypatch):
    """Connected. Ports come round again, so nothing is remembered of an earlier server."""
    monkeypatch.setattr(responding, "FOR_CHECKS_TO_START", 0)
    monkeypatch.setattr(client, "_resting_until", {})
    with hosting(repo, provider) as forge:
        board.ok("PUT", "/forge", forge.connection)
        set_up(board, provider)
        yield forge
