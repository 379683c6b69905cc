"""SIGKILL at every write of a workflow that has each kind of node, some of them inside branches and parallel steps."""

import os
import re
import signal
from itertools import count, pairwise

import pytest

from fusion.engine.jobs import Job
from fusion.tasks import steering
from tests.proofs.mortal import Mortal
from tests.proofs.stage import stage
from tests.support.cast import Part
from tests.support.invariants import Invariants
from tests.support.model import bash, done, review
from tests.workflow.support import graph, result, saved

IS_THOROUGH = bool(os.environ.get("PROOF_RUNS"))
NODES = {
    "list": ("prompt", {"prompt": "List the steps.", "document": "steps"}),
    "parse": ("parse-steps", {"document": "steps"}),
    "build": "execute",
    "look": "step-review",
    "split": "split",
    "script": ("script", {"command": "echo script > work/script", "keep": True}),
    "tell": ("notify", {"text": "Half way."}),
    "code": ("code", {"file": "count.sh"}),
    "event": ("hold", {"event": "go"}),
    "join": "join",
    "loop": "loop",
    "rest": ("back-off", {"seconds": 0}),
    "gate": ("gate", {"value": "files", "equals": "2"}),
    "land": "land",
    "learn": ("prompt", {"prompt": "Sum up.", "document": "summary"}),
}
WAYS = ("list parse each split", "build look each", "script tell join", "code event join loop", "gate land learn done")
EDGES = [f"{one} success {other}" for way in map(str.split, WAYS) for one, other in pairwise(way)]
EDGES += ["each step build", "split left script", "split right code", "look RETHINK build 1"]
EDGES += ["loop again rest 1", "rest success loop", "loop exhausted gate"]


@pytest.mark.parametrize("parallel", [True, False] if IS_THOROUGH else [True])
@pytest.mark.parametrize("share", range(5) if IS_THOROUGH else [3])
def test_every_part_lands_once_wherever_the_engine_is_killed(tmp_path, share, parallel):
    for point in count(share, 5):
        with stage(tmp_path / str(point), maxConcurrent=1) as board:
            crashes = live_through_crashes(board, point, parallel)
        if not (crashes and IS_THOROUGH):
            break
    assert crashes or point > share, "nothing was killed"


def live_through_crashes(board, point, parallel):
    board.model.trouble = play
    board.repo.commit({"count.sh": """echo "{\\"values\\": {\\"files\\": $(ls work | wc -l)}}" """})
    own = saved(graph({**NODES, "each": ("foreach", {"parallel": parallel})}, *EDGES))
    task_id = board.add(text=Part().description, workflowId=own)
    steering.send_event(task_id, "go", "")
    invariants, crashes = Invariants(board), []

    while (ending := (engine := Mortal(point)).work()) != "idle":
        crashes.append(ending)
        assert engine.exit_code() == -signal.SIGKILL and len(crashes) < 60, crashes
    engine.kill()

    tasks = board.ok("GET", "/tasks?includeArchived=true")
    assert [each["outcome"] for each in tasks] == ["landed", *["closed"] * (4 if parallel else 2)], crashes
    assert "wrong" not in board.repo.files(), crashes
    assert [board.repo.show(f"work/{name}") for name in ("1", "2", "script")] == ["step", "step", "script"], crashes
    assert len(board.repo.landed(task_id)) == 1, crashes
    assert sum(board.timeline(each["id"]).count("Half way.") for each in tasks) == 1, crashes
    assert [each["revision"] for each in board.ok("GET", f"/tasks/{task_id}/documents")] == [1, 1], crashes
    assert invariants.apart_from_the_cast() == [] and not Job.select().where(Job.kind == "node"), crashes
    return crashes


def play(task_id, asked):
    if "submit_result" in asked.tools:
        return result("1. One (after none)\n2. Two (after none)")
    if "submit_review" in asked.tools:
        return review("RETHINK", "Another way.") if "b/wrong" in asked.prompt else review("APPROVE")
    if str(asked.messages[-1]["content"]).strip() == "worked":
        return done()
    number = re.search(r"about step (\d) alone", asked.prompt)[1]
    errs = number == "2" and "Another way." not in asked.prompt
    return bash(f"echo step > {'wrong' if errs else f'work/{number}'}; echo worked")
