import pytest

from fusion.workbench import residents
from tests.support.model import writes


@pytest.fixture
def bench(board, sandbox):
    """A board whose FN-1 has a worktree, and waits to be landed."""
    board.set(autoMerge=False)
    board.settle(board.add(writes("a"), column="todo"))
    yield board
    residents.end_all()
