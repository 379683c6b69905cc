"""A user's workflow, on the real engine."""

import time
from dataclasses import replace

from fusion.pipeline.nodes.landing import land
from fusion.store.database import transaction
from fusion.tasks import steering
from fusion.tasks.models import Task
from fusion.workflow import kinds, library
from fusion.workflow.kinds import Lane, NodeKind
from fusion.workflow.outcomes import Outcome
from tests.acp.support import Small
from tests.support.model import Script, writes
from tests.workflow.support import graph, result, saved

JUDGE = """
import json, sys
given = json.load(sys.stdin)
print(json.dumps({"value": "big" if given["fields"]["size"] > 5 else "small", "values": {"by": given["task"]["id"]}}))
"""


def shell(command, **more):
    return ("script", {"command": command, **more})


def test_an_imported_command_waits_for_approval_once_and_the_task_s_words_stay_text(board, repo):
    nodes = {"make": shell('echo "$FUSION_TASK_TITLE" > title', keep=True), "look": shell("touch junk"), "land": "land"}
    own = saved(graph(nodes, "make success look", "look success land", "land success done"), approved=False)
    first = board.add(workflowId=own, title="$(touch owned); `id`")

    task = board.settle(first)
    assert (task["status"], task["reason"].splitlines()[-1]) == ("waiting", 'echo "$FUSION_TASK_TITLE" > title')
    board.do(first, "allow")
    assert board.settle(first)["reason"].endswith("touch junk")
    board.do(first, "allow")

    assert board.settle(first)["outcome"] == "landed"
    assert repo.show("title") == "$(touch owned); `id`" and not {"junk", "owned"} & set(repo.files())
    assert board.settle(board.add(workflowId=own, title="Second"))["outcome"] == "landed"


def test_a_script_file_is_the_target_s_whatever_the_agent_writes(board, repo):
    repo.commit({"judge.py": JUDGE})
    nodes = {"build": "execute", "judge": ("code", {"file": "judge.py"}), "big": "hold"}
    edges = ("build success judge", "judge big big", "judge success done", "big success done")
    own = saved(graph(nodes, *edges, fields=[{"id": "size", "label": "Size", "type": "number"}]))
    big, small = (board.add(writes("judge.py", "broken"), workflowId=own, fields={"size": n}) for n in (9, 1))

    assert (board.settle(big)["node"], board.task(small)["node"]) == ("big", "done")
    assert Task.get_by_id(big).context["values"] == {"by": big}


def test_no_graph_and_no_kind_can_land_untested_work(board, repo, monkeypatch):
    board.set(testCommand="test ! -e broken")
    tip = repo.git("rev-parse", "main")
    monkeypatch.setitem(kinds.KINDS, "boast", NodeKind(Lane.SLOT, lambda visit: Outcome(True, landed=tip)))
    monkeypatch.setitem(kinds.KINDS, "eager", NodeKind(Lane.SLOT, land))
    ways = [
        graph({"build": "execute", "last": kind}, "build success last", "last success done")
        for kind in ("land", "boast", "eager")
    ]

    tasks = [
        board.add(writes("broken"), workflowId=saved(replace(way, id=f"custom:w{n}"))) for n, way in enumerate(ways)
    ]

    assert [(board.settle(each)["status"], board.task(each)["commit"]) for each in tasks] == [("failed", None)] * 3
    assert repo.git("rev-parse", "main") == tip


def test_a_landing_with_no_gate_before_it_still_waits_when_automatic_landing_is_off(board):
    board.set(autoMerge=False)
    own = saved(graph({"build": "execute", "land": "land"}, "build success land", "land success done"))
    task_id = board.add(writes("a"), workflowId=own)

    assert (board.settle(task_id)["status"], board.task(task_id)["commit"]) == ("waiting", None)
    board.do(task_id, "merge")
    assert board.settle(task_id)["outcome"] == "landed"


def test_a_fast_task_is_still_asked_and_keeps_the_graph_that_it_started_with(board):
    question = ("ask-user", {"question": "Which?", "choices": ["red", "blue"]}, {"group": "extra"})
    nodes = {
        "check": ("gate", {"command": "false"}, {"group": "extra"}),
        "ask": question,
        "tell": ("notify", {"text": "Blue it is"}),
    }
    edges = ("check success ask", "ask success done", "ask blue tell", "tell success done")
    own = saved(graph(nodes, *edges, groups=[{"id": "extra", "name": "Extra", "default": True}]))
    task_id = board.add(workflowId=own, fast=True)

    assert board.settle(task_id)["reason"].startswith("Which?")
    library.delete(own)
    board.do(task_id, "steer", text="green")
    assert board.settle(task_id)["status"] == "waiting"
    board.do(task_id, "steer", text="Blue")

    assert board.settle(task_id)["outcome"] == "closed" and board.timeline(task_id).count("Blue it is") == 1


def test_a_hold_waits_for_its_event_or_its_time_and_takes_no_slot(board):
    board.set(maxConcurrent=1)
    nodes = {"ci": ("hold", {"event": "ci", "seconds": 3600}), "green": ("gate", {"value": "ci", "equals": "green"})}
    own = saved(graph(nodes, "ci success green", "ci timeout done", "green success done"))
    told, early, forgotten = (board.add(workflowId=own) for _ in range(3))
    steering.send_event(early, "ci", "green")

    task = board.settle(told)
    assert (task["status"], board.task(early)["outcome"]) == ("queued", "closed")
    assert task["reason"].startswith("Waiting for the event ci, until ")
    board.do(told, "pause")
    steering.send_event(told, "ci", "green")
    assert board.settle(told)["status"] == "paused"
    board.do(told, "unpause")
    assert (board.settle(told)["outcome"], board.task(forgotten)["outcome"]) == ("closed", None)

    with transaction():
        Task.update(arrived_at=time.time() - 3600).execute()
    assert board.settle(forgotten, later=3600)["outcome"] == "closed"
    assert "The event ci did not come in time." in board.timeline(forgotten)


def test_a_loop_goes_round_until_its_value_is_right_or_its_budget_is_spent(board):
    nodes = {"try": ("prompt", {"prompt": "Try.", "choices": ["yes", "no"]}), "loop": ("loop", {"value": "try"})}
    nodes |= {"rest": ("back-off", {"seconds": 0}), "stop": "hold"}
    edges = ("try success loop", "loop again rest 2", "rest success try", "loop success done", "loop exhausted stop")
    own = saved(graph(nodes, *edges, "stop success done"))
    lucky, luckless = Script([], author=[result("A", "no"), result("B", "yes")]), Script([], author=[result("A", "no")])
    tasks = [board.add(each, workflowId=own) for each in (lucky, luckless)]

    assert [board.settle(each)["node"] for each in tasks] == ["done", "stop"]
    assert [len(each.requests) for each in (lucky, luckless)] == [2, 3]


def test_a_prompt_node_follows_a_skill_and_can_be_given_to_an_outside_agent(board, repo):
    repo.commit({".agents/skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes.\n---\nUse the past tense.\n"})
    small = Small(board)
    small.script(submit_result=[[("tool", "submit_result", {"text": "From outside"})]])
    nodes = {
        "draft": ("prompt", {"prompt": "Write the notes.", "skill": "notes"}),
        "check": ("prompt", {"prompt": "Check them.", "document": "notes"}, {"model": "acp:small"}),
    }
    script = Script([], author=[result("Drafted")])
    task_id = board.add(script, workflowId=saved(graph(nodes, "draft success check", "check success done")))

    assert board.settle(task_id)["outcome"] == "closed", board.timeline(task_id)
    assert ["Use the past tense." in each.raw for each in script.asked("author")] == [True]
    assert "Check them." in small.heard("prompt")[0]
    assert board.ok("GET", f"/tasks/{task_id}/documents/notes")["text"] == "From outside"
