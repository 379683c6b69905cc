from contextlib import contextmanager

import pytest

from fusion.store.database import db
from tests.proofs.mortal import work_until_idle
from tests.support import environment
from tests.support.board import Board
from tests.support.cast import Cast, Part, set_stage
from tests.support.repo import Repo
from tests.support.reuse import open_new_database


@contextmanager
def stage(folder, **settings):
    """A new board for the cast, whose engine is left to a Mortal. A proof goes through many in one test."""
    folder.mkdir()
    with Cast().serving() as cast, pytest.MonkeyPatch.context() as patch:
        for name, value in (environment(folder) | cast.environment).items():
            patch.setenv(name, value)
        open_new_database()
        try:
            board = Board(Repo(folder / "repo"), cast)
            set_stage(board, **settings)
            yield board
        finally:
            db.close()


def queue_up(board, count):
    """Tasks that are all ready to land when the next engine starts."""
    board.set(autoMerge=False)
    tasks = [board.add(text=Part().description, column="todo") for _ in range(count)]
    work_until_idle()
    for task_id in tasks:
        board.do(task_id, "merge")
    return tasks
