import pytest

from tests.standing_agents.support import Team


@pytest.fixture
def team(board):
    return Team(board)
