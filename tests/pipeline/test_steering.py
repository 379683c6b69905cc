"""A person stops, steers and answers agents that are at work."""

import shutil
import threading

import pytest

from fusion.demo.chat_server import Answer
from tests.support import until
from tests.support.model import Script, bash, call, done, writes


def busy(board):
    script = Script([bash("echo kept > a; trap '' TERM; sleep 60"), bash("cat a"), done()])
    board.add(script)
    board.run_until(board.sleepers)
    return script


def test_pausing_ends_the_command_keeps_the_work_and_resumes_the_conversation(board, repo):
    script = busy(board)
    board.do("FN-1", "pause")

    assert board.settle("FN-1")["status"] == "paused"
    until(lambda: not board.sleepers())
    assert repo.show("a", "fusion/fn-1") == "kept"
    board.do("FN-1", "unpause")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert "interrupted" in script.told("executor", 1) and script.told("executor", 2) == "kept\n"


def test_pausing_does_not_wait_for_the_model(board):
    release = threading.Event()
    script = Script([lambda asked: release.wait(30) and done()])
    board.add(script)
    board.run_until(lambda: script.asked("executor"))
    board.do("FN-1", "pause")
    board.settle()

    assert not any(thread.name == "FN-1" for thread in threading.enumerate())
    release.set()


@pytest.mark.parametrize("column", ["todo", "triage"])
def test_moving_a_card_back_stops_its_agent_and_keeps_the_work(board, repo, column):
    busy(board)
    board.do("FN-1", "move", column=column)

    task = board.settle("FN-1")
    assert (task["column"], task["status"]) == (column, "paused")
    until(lambda: not board.sleepers())
    board.do("FN-1", "unpause")
    board.settle()
    assert repo.show("a") == "kept"


def test_archiving_saves_the_work_and_unarchiving_brings_it_back(board, repo):
    busy(board)
    board.do("FN-1", "archive")
    board.settle()

    assert not board.worktree("FN-1").exists() and repo.git("branch", "--list", "fusion/*") == ""
    assert repo.show("a", repo.kept("FN-1")[0]) == "kept"
    assert board.do("FN-1", "unarchive")["status"] == "paused"
    board.do("FN-1", "unpause")
    board.settle()
    assert repo.show("a") == "kept"


@pytest.mark.parametrize("meddling", ["deleted", "switched"])
def test_a_worktree_changed_behind_the_board_is_rebuilt(board, repo, meddling):
    busy(board)
    board.do("FN-1", "pause")
    board.settle()
    if meddling == "deleted":
        shutil.rmtree(board.worktree("FN-1"))
    else:
        repo.git("-C", str(board.worktree("FN-1")), "switch", "-c", "mine", "main")
    board.do("FN-1", "unpause")
    board.settle()

    assert repo.show("a") == "kept"


def test_a_strangers_branch_with_the_tasks_name_is_set_aside_and_not_landed(board, repo):
    repo.git("switch", "-c", "fusion/fn-1")
    stranger = repo.commit({"other": ""})
    repo.git("switch", "main")
    board.settle(board.add(writes("a")))

    assert repo.files() == ["README.md", "a"]
    assert stranger in [repo.git("rev-parse", ref) for ref in repo.kept("FN-1")]


def test_a_comment_reaches_the_running_agent_once_and_the_reviewer_too(board):
    script = busy(board)
    board.do("FN-1", "steer", text="Use blue")
    board.sleepers()[0].kill()
    board.engine.wait(10)
    board.settle()

    assert "Use blue" in script.told("executor", 1)
    assert script.asked("executor")[-1].raw.count("Use blue") == 1
    assert "Use blue" in script.told("reviewer")


def test_an_agent_cannot_finish_past_a_comment_that_it_has_not_read(board, repo):
    def finish_as_a_comment_arrives(asked):
        board.do("FN-1", "comments", text="Also b")
        return done()

    board.settle(board.add(Script([bash("touch a"), finish_as_a_comment_arrives, bash("touch b"), done()])))

    assert repo.files() == ["README.md", "a", "b"]


def test_a_question_waits_on_the_card_without_a_slot_and_the_answer_resumes_it(board):
    board.set(maxConcurrent=1)
    script = Script([call("ask_user", question="Red or blue?"), bash("touch a"), done()])
    board.add(script)
    other = board.add(writes("b"))

    assert board.settle(other)["outcome"] == "landed"
    assert (board.task("FN-1")["status"], board.task("FN-1")["reason"]) == ("waiting", "Red or blue?")
    board.do("FN-1", "comments", text="Blue")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert "Blue" in script.told("executor", 1)


@pytest.mark.parametrize(("verb", "body", "allowed"), [("allow", {}, True), ("comments", {"text": "No"}, False)])
def test_an_agent_asks_for_the_network_on_the_card(board, verb, body, allowed):
    script = Script([call("request_network", reason="To fetch a package"), bash("touch a"), done()])

    assert "To fetch a package" in board.settle(board.add(script))["reason"]
    board.do("FN-1", verb, **body)
    assert board.settle("FN-1")["outcome"] == "landed"
    assert board.ok("GET", "/settings")["allowNetwork"] is allowed
    assert ("may use the network" if allowed else "stays off") in script.told("executor", 1)


def test_follow_ups_are_filed_paused_and_only_a_few(board):
    filing = Answer(calls=[("file_task", {"title": f"Later {n}", "description": "Tidy up"}) for n in range(7)])
    board.settle(board.add(Script([filing, bash("touch a"), done()])))

    filed = board.ok("GET", "/tasks?column=triage")
    assert [(each["status"], each["dependencies"]) for each in filed] == [("paused", ["FN-1"])] * 5
    assert "FN-1" in filed[0]["reason"]
