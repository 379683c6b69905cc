import pytest

from tests.acp.support import Small


@pytest.fixture
def small(board):
    return Small(board)
