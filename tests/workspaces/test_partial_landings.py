"""SIGKILL at each write from the moment that a landing in two repositories begins."""

import os
import shutil
import signal
from itertools import count

from fusion.repo.repository import Repository
from fusion.store.database import db
from fusion.tasks.evidence import Check
from fusion.tasks.shares import Share
from tests.proofs.mortal import Mortal
from tests.support.board import Board
from tests.support.model import runs
from tests.support.workspace import BOTH, TEST_COMMAND

EVERY_POINT = bool(os.environ.get("PROOF_RUNS"))


def test_a_task_lands_once_in_each_repository_wherever_the_landing_is_killed(database, repo, model, tmp_path_factory):
    board, states = Board(repo, model), set()
    with board.open():
        board.set(testCommand=TEST_COMMAND)
        task_id = board.add(runs(BOTH), column="todo")
        board.step_to(task_id, "land")
        db.close()
        shutil.copytree(folder := repo.path.parent, copy := tmp_path_factory.mktemp("copy") / "stage")
    for point in count():
        db.close()
        shutil.rmtree(folder)
        shutil.copytree(copy, folder)
        if (ending := (engine := Mortal(point, "land,")).work()) == "idle":
            engine.kill()
            break
        assert engine.exit_code() == -signal.SIGKILL
        state = (*repo.landed(task_id), *(each.landed for each in Share.select().order_by(Share.repository)))
        print(point, ending, state)
        states.add(state)
        if is_moved := state[:2] == (1, 0):
            repo.web.commit({"other": "moved\n"})
        assert (engine := Mortal()).work() == "idle"
        engine.kill()

        task = board.task(task_id)
        assert (task["outcome"], task["commits"], repo.landed(task_id)) == ("landed", repo.commits(task_id), [1, 1])
        umbrella = Repository(board.project)
        (whole,) = umbrella.trees(umbrella.tip("workspace"))
        assert Check.select().where(Check.tree == whole, Check.clean, Check.passed).count() == 1, ending
        assert [each["path"] for each in board.ok("GET", f"/tasks/{task_id}/files")] == ["api/version", "web/version"]
        assert [each.git("status", "--porcelain") for each in (repo.api, repo.web)] == ["", ""]
