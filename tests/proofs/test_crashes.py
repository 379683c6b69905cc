"""SIGKILL at every write of a task's life, which has a review round and a conflict in it.

Life N is killed at the Nth point of each of its jobs. The lives go on until no job has that many points.
"""

import signal
from itertools import count

import pytest

from fusion.harness.conversations import Turn
from tests.proofs.mortal import Mortal
from tests.proofs.stage import stage
from tests.support.cast import Part, Trait
from tests.support.invariants import Invariants

SHARES = 4
MOST_JOBS = 40
PART = Part(traits=(Trait.POLISHES, Trait.LISTS))


@pytest.mark.parametrize("share", range(SHARES))
def test_a_task_lands_once_wherever_the_engine_is_killed(tmp_path, share):
    for point in count(share, SHARES):
        with stage(tmp_path / str(point)) as board:
            if not live_through_crashes(board, point):
                break
    assert point > share, "nothing was killed"


def live_through_crashes(board, point):
    invariants, crashes = Invariants(board), []
    task_id = board.add(text=PART.description)
    board.model.trouble = lambda task_id, asked: "<diff>" in asked.prompt and get_there_first(board.repo)

    unstored = 0
    while (ending := (engine := Mortal(point)).work()) != "idle":
        crashes.append(ending)
        assert engine.exit_code() == -signal.SIGKILL
        assert invariants.always() == [], crashes
        before, unstored = unstored, len(board.model.requests) - stored_answers()
        assert unstored - before <= 1, f"more than the answer in flight was lost: {crashes}"
        assert len(crashes) < MOST_JOBS, crashes
    engine.kill()
    print(f"point {point}: {crashes}")

    assert invariants.at_rest() == [], crashes
    assert board.task(task_id)["outcome"] == "landed", crashes
    assert board.repo.show(f"work/{task_id}") == f"{task_id}\npolished", crashes
    assert board.repo.show(PART.list_file) == f"{task_id}\nuser", crashes
    assert sum("It conflicts" in text for text in board.timeline(task_id)) == 1, crashes
    assert [each["verdict"] for each in board.ok("GET", f"/tasks/{task_id}/reviews")].count("REVISE") == 1, crashes
    assert len(board.model.requests) - len(set(board.model.requests)) == unstored, crashes
    return crashes


def get_there_first(repo):
    """The user makes the file that the task is making, so that its landing conflicts."""
    if not (repo.path / PART.list_file).exists():
        repo.commit({PART.list_file: "user\n"})


def stored_answers():
    return Turn.select().where(Turn.message.contains('"kind":"response"')).count()
