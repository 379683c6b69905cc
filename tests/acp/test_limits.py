"""Failures, waits, fallback and budgets."""

import pytest

from fusion.demo.chat_server import Refusal
from fusion.harness import transcript
from fusion.harness.backoff import ProviderBackoff
from tests.acp.support import WRITE, said
from tests.support.model import Script, writes

LOGGED_OUT = ("fail", -32000, "Authentication required")
LIMITED = ("fail", -32603, "Internal error", {"message": "You've hit your usage limit"})


def test_an_agent_that_exits_at_once_fails_the_card_with_its_last_words(board, small):
    small.install(command=["sh", "-c", "echo no such flag >&2; exit 3"])

    task = board.settle(small.add())

    assert task["status"] == "failed" and "exit code 3" in task["reason"] and "no such flag" in task["reason"]


def test_an_agent_that_exits_in_mid_turn_fails_the_card_and_its_work_is_kept(board, small):
    task = board.settle(small.add([WRITE, ("die", 9, "noise\n" * 5000 + "out of memory")]))

    assert task["status"] == "failed" and "exit code 9" in task["reason"] and task["reason"].endswith("out of memory")
    assert board.repo.show("made.txt", "fusion/fn-1") == "new"


@pytest.mark.parametrize(("name", "reason"), [("acp:nobody", "no ACP agent nobody"), ("acp:small", "not installed")])
def test_cards_queue_for_an_agent_that_is_not_there(board, small, name, reason):
    small.install(command=["no-such-program"])
    board.set(executorModel=name)

    task = board.settle(small.add([WRITE]))

    assert task["status"] == "queued" and reason in task["reason"]


def test_an_agent_that_is_not_logged_in_waits_for_a_person(board, small):
    task = board.settle(small.add([LOGGED_OUT], [WRITE]))
    assert task["status"] == "waiting" and "small is not logged in" in task["reason"]

    board.do(task["id"], "retry")

    assert board.settle(task["id"])["outcome"] == "landed" and "<task" in small.heard("prompt")[1]


def test_a_usage_limit_pauses_the_agent_for_every_card(board, small):
    first = board.settle(small.add([LIMITED], [WRITE]))
    second = board.settle(board.add(Script([])))

    assert {first["status"], second["status"]} == {"queued"} and len(small.heard("prompt")) == 1
    assert "has reached a usage limit" in first["reason"] and "Trying again at" in first["reason"]
    ProviderBackoff.delete().execute()
    assert board.settle(first["id"], later=1000)["outcome"] == "landed"


def test_silence_starts_the_agent_again_and_then_fails_the_card(board, small):
    board.set(silenceTimeout=1)
    task_id = small.add([("hang",)])

    board.run_until(lambda: board.task(task_id)["status"] == "failed")

    assert "sent nothing for 1 second (silenceTimeout). That was try 3" in board.task(task_id)["reason"]


def test_a_quiet_command_is_not_silence(board, small):
    board.set(silenceTimeout=1)

    task = board.settle(small.add([("run", "sleep 2"), WRITE]))

    assert task["outcome"] == "landed" and len(small.heard("prompt")) == 1


@pytest.mark.parametrize("trouble", [LOGGED_OUT, LIMITED])
def test_a_model_takes_over_from_an_agent(board, small, trouble):
    board.set(fallbackModel="openai-compatible:scripted")
    small.script([trouble])

    task = board.settle(board.add(writes("made.txt")))

    assert task["outcome"] == "landed" and any("takes over" in note for note in said(task["id"], "note"))


@pytest.mark.parametrize("status", [401, 429])
def test_an_agent_takes_over_from_a_model(board, small, status):
    board.set(executorModel=None, fallbackModel="acp:small")

    task = board.settle(board.add(Script([Refusal(status, {"message": "No"}, {"Retry-After": "120"})])))

    assert task["outcome"] == "landed" and any("acp:small, takes over" in note for note in said(task["id"], "note"))


def calls(task_id):
    return [each for each in transcript.calls(task_id, 20) if each.model == "acp:small"]


def test_a_cost_that_is_not_reported_is_unknown_and_tokens_are_estimated(board, small):
    (call,) = calls(board.settle(small.add([WRITE, ("cost", 0)]))["id"])

    assert call.cost is None and call.estimated and call.input_tokens > 500


@pytest.mark.parametrize(
    ("limit", "steps"),
    [
        ({"taskBudgetDollars": 2}, [("cost", 1.5), ("cost", 2.5)]),
        ({"taskBudgetTokens": 100_000}, [("tokens", 60_000), ("tokens", 60_000)]),
        ({"maxTurns": 3}, [("run", "echo 1"), ("run", "echo 2")]),
    ],
)
def test_a_budget_stops_the_agent_in_mid_turn(board, small, limit, steps):
    board.set(**limit)

    task = board.settle(small.add([*steps, ("wait",), WRITE]))

    assert task["status"] == "waiting" and next(iter(limit)) in task["reason"]
    assert not (board.worktree(task["id"]) / "made.txt").exists()


def test_a_sessions_running_cost_is_counted_once(board, small):
    task_id = small.add([("cost", 1), ("tool", "ask_user", {"question": "Sure?"}), ("wait",)], [WRITE, ("cost", 1.5)])
    board.settle()
    board.do(task_id, "comments", text="Yes")
    board.settle()

    assert [each.cost for each in calls(task_id)] == [0.5, 1]


def test_an_agent_that_goes_in_circles_is_warned_and_then_stopped(board, small):
    task = board.settle(small.add([*[("run", "echo same")] * 3, ("wait",)]))

    assert "going in circles" in task["reason"] and len(small.heard("prompt")) == 2
