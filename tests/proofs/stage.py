from contextlib import contextmanager

import pytest

from fusion.store.database import db, open_database
from tests.support import environment
from tests.support.board import Board
from tests.support.cast import Cast, set_stage
from tests.support.repo import Repo


@contextmanager
def stage(folder, **settings):
    """A new board for the cast, whose engine is left to a Mortal. A proof goes through many in one test."""
    folder.mkdir()
    with Cast().serving() as cast, pytest.MonkeyPatch.context() as patch:
        for name, value in (environment(folder) | cast.environment).items():
            patch.setenv(name, value)
        open_database()
        try:
            board = Board(Repo(folder / "repo"), cast)
            set_stage(board, **settings)
            yield board
        finally:
            db.close()
