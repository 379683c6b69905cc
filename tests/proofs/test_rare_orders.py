"""Orders of events that the state machine can reach, but seldom does."""

from tests.proofs.mortal import Mortal, work_until_idle
from tests.proofs.stage import queue_up, stage
from tests.support.cast import Part, Trait
from tests.support.invariants import Invariants


def test_a_dependency_added_while_a_batch_lands_does_not_hide_the_landing(tmp_path):
    with stage(tmp_path / "stage") as board:
        stuck = board.add(text=Part(traits=(Trait.ASKS,)).description, column="todo")
        _, rider = queue_up(board, 2)
        engine = Mortal()
        while not board.repo.landed(rider):
            assert engine.work(1) == "held"
        board.call("PATCH", f"/api/tasks/{rider}", {"dependencies": [stuck]})
        engine.work()
        engine.kill()
        assert board.task(rider)["outcome"] == "landed", board.task(rider)["reason"]


def test_a_card_behind_a_deleted_task_does_not_call_it_paused(tmp_path):
    with stage(tmp_path / "stage") as board:
        first = board.add(text=Part().description)
        second = board.add(text=Part().description, dependencies=[first])
        board.do(second, "archive")
        board.call("DELETE", f"/api/tasks/{first}")
        board.do(second, "unarchive")
        board.do(second, "unpause")
        work_until_idle()
        assert Invariants(board).at_rest() == []
