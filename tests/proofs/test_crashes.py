"""SIGKILL at every write of a task's life, which has a review round and a conflict in it.

Life N is killed at the Nth point of each of its jobs. The lives go on until no job has that many points.
"""

import os
import shutil
import signal
from itertools import count

import pytest

from fusion.harness.conversations import Turn
from fusion.store.database import db
from tests.proofs.mortal import Mortal, work_until_idle
from tests.proofs.stage import queue_up, stage
from tests.support.cast import Part, Trait
from tests.support.invariants import Invariants

SHARES = 8
TAKEN = range(SHARES) if os.environ.get("PROOF_RUNS") else [2]  # All of them take minutes.
MOST_JOBS = 40
PART = Part(traits=(Trait.POLISHES, Trait.LISTS))


@pytest.mark.parametrize("share", TAKEN)
def test_a_task_lands_once_wherever_the_engine_is_killed(tmp_path, share):
    for point in count(share, SHARES):
        with stage(tmp_path / str(point)) as board:
            if not live_through_crashes(board, point):
                break
    assert point > share, "nothing was killed"


def test_each_task_of_a_batch_lands_once_wherever_the_landing_is_killed(tmp_path):
    folder, copy = tmp_path / "stage", tmp_path / "copy"
    with stage(folder) as board:
        batch = queue_up(board, 2)
        db.close()
        shutil.copytree(folder, copy)
        for point in count(step=1 if len(TAKEN) == SHARES else 2):
            invariants = Invariants(board)
            crashes = list(crashes_until_idle(invariants, point, among="land,"))
            assert [board.task(task_id)["outcome"] for task_id in batch] == ["landed", "landed"], crashes
            if not crashes:
                break
            db.close()
            shutil.rmtree(folder)
            shutil.copytree(copy, folder)
        assert board.repo.git("rev-parse", "main@{1}") == board.repo.git("rev-parse", "main~2"), "it was no batch"
    assert point, "nothing was killed"


def test_archived_work_comes_back_whole_after_a_kill_while_its_worktree_is_deleted(tmp_path):
    with stage(tmp_path / "stage", autoMerge=False) as board:
        task_id = board.add(text=Part().description, column="todo")
        work_until_idle()
        work = board.ok("GET", f"/tasks/{task_id}/diff")

        board.do(task_id, "archive")
        assert Mortal(1, among="deleting").work() == "tidy, before deleting a file"
        work_until_idle()

        board.do(task_id, "unarchive")
        assert board.ok("GET", f"/tasks/{task_id}/diff") == work
        assert not list(board.worktree(task_id).parent.iterdir())


def live_through_crashes(board, point):
    invariants, crashes = Invariants(board), []
    task_id = board.add(text=PART.description)
    board.model.trouble = lambda task_id, asked: "<diff>" in asked.prompt and get_there_first(board.repo)

    unstored = 0
    for crash in crashes_until_idle(invariants, point):
        crashes.append(crash)
        before, unstored = unstored, len(board.model.requests) - stored_answers()
        assert unstored - before <= 1, f"more than the answer in flight was lost: {crashes}"
        assert len(crashes) < MOST_JOBS, crashes

    assert board.task(task_id)["outcome"] == "landed", crashes
    assert board.repo.show(f"work/{task_id}") == f"{task_id}\npolished", crashes
    assert board.repo.show(PART.list_file) == f"{task_id}\nuser", crashes
    assert sum("It conflicts" in text for text in board.timeline(task_id)) == 1, crashes
    assert [each["verdict"] for each in board.ok("GET", f"/tasks/{task_id}/reviews")].count("REVISE") == 1, crashes
    assert len(board.model.requests) - len(set(board.model.requests)) == unstored, crashes
    return crashes


def crashes_until_idle(invariants, point, among=""):
    while (ending := (engine := Mortal(point, among)).work()) != "idle":
        print(f"Killed at point {point}: {ending}")
        assert engine.exit_code() == -signal.SIGKILL
        assert invariants.always() == []
        yield ending
    engine.kill()
    assert invariants.at_rest() == []


def get_there_first(repo):
    """The user makes the file that the task is making, so that its landing conflicts."""
    if not (repo.path / PART.list_file).exists():
        repo.commit({PART.list_file: "user\n"})


def stored_answers():
    return Turn.select().where(Turn.message.contains('"kind":"response"')).count()
