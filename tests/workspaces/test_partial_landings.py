"""SIGKILL at each boundary of a landing in two repositories."""

import os
import shutil
import signal
from itertools import count

from fusion.engine.jobs import Job
from fusion.repo.repository import Repository
from fusion.store.database import db, transaction
from fusion.tasks.evidence import Check
from fusion.tasks.shares import Share
from tests.proofs.mortal import Mortal
from tests.support.board import Board
from tests.support.model import runs
from tests.support.workspace import BOTH, TEST_COMMAND

EVERY_WRITE = bool(os.environ.get("PROOF_RUNS"))
POINTS = [(0, "after a commit"), (0, "git merge"), (1, "after a commit"), (1, "git merge"), (0, "git update-ref")]

# The commits in api and in web, and whether each has been recorded.
BOUNDARIES = {(0, 0, False, False), (1, 0, False, False), (1, 0, True, False), (1, 1, True, False), (1, 1, True, True)}


def test_a_task_lands_once_in_each_repository_wherever_the_landing_is_killed(database, repo, model, tmp_path_factory):
    folder, copy = repo.path.parent, tmp_path_factory.mktemp("copy") / "stage"
    with Board(repo, model).open() as board:
        task_id = ready_to_land(board, repo)
        db.close()
        shutil.copytree(folder, copy)
    met = set()
    for point, among in ((n, "land,") for n in count()) if EVERY_WRITE else POINTS:
        db.close()
        shutil.rmtree(folder)
        shutil.copytree(copy, folder)
        if (crash := (engine := Mortal(point, among)).work()) == "idle":
            engine.kill()
            break
        assert engine.exit_code() == -signal.SIGKILL
        met.add(state := (*repo.landed(task_id), *(each.landed for each in Share.select().order_by(Share.repository))))
        if state == (1, 0, False, False):
            repo.web.commit({"other": "moved while the server was down\n"})

        with transaction():
            Job.update(lease_until=1).where(Job.attempt > "").execute()
        board.settle()

        task = board.task(task_id)
        assert (task["outcome"], task["commits"], repo.landed(task_id)) == ("landed", repo.commits(task_id), [1, 1])
        umbrella = Repository(board.project)
        (whole,) = umbrella.trees(umbrella.tip("workspace"))
        assert Check.select().where(Check.tree == whole, Check.clean, Check.passed).count() == 1, crash
        assert [each["path"] for each in board.ok("GET", f"/tasks/{task_id}/files")] == ["api/version", "web/version"]
        assert [each.git("status", "--porcelain") for each in (repo.api, repo.web)] == ["", ""]
    assert met >= BOUNDARIES


def ready_to_land(board, repo):
    """Outside the long proofs it has been tested already, and has waited for the first checkout."""
    board.set(testCommand=TEST_COMMAND)
    task_id = board.add(runs(BOTH), column="todo")
    board.step_to(task_id, "land")
    if not EVERY_WRITE:
        repo.api.write({"version": "draft\n"})
        board.step()
        repo.api.git("checkout", "version")
        board.do(task_id, "retry")
    return task_id
