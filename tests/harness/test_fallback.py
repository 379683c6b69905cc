"""The fallback model, over a protocol other than the main model's."""

import time

import pytest

from fusion.demo.chat_server import Refusal
from fusion.harness.backoff import ProviderBackoff
from fusion.harness.fallback import ModelRefusal
from tests.harness.support import TASK, connected, let_the_backoff_pass, logged
from tests.support.model import writes

BUSY = (429, {"error": {"code": 429, "type": "rate_limit_error", "message": "Slow down"}})
WRONG_KEY = (401, {"error": {"type": "authentication_error", "message": "Wrong key"}})
NO_CREDIT = (402, {"error": {"type": "billing_error", "message": "Pay up"}})
NO_MODEL = (404, {"error": {"type": "not_found_error", "message": "No such model"}})
QUESTION = ("ask_user", {"question": "Sure?"})
FINISH = TASK[3:]


def echo(number):
    return "bash", {"command": f"echo result-$(({number}*11))"}


def takeovers(board):
    return [note for note in logged(board, "note") if "takes over" in note]


@pytest.mark.parametrize(
    ("first", "second"), [("anthropic", "openai"), ("openai", "google"), ("google", "anthropic"), ("ollama", "google")]
)
def test_a_conversation_goes_to_the_fallback_and_comes_back(board, first, second):
    with (
        connected(board, first, [echo(1), BUSY, *FINISH]) as main,
        connected(board, second, [echo(2), echo(3), QUESTION], "fallbackModel") as spare,
    ):
        board.settle(board.add(column="todo"))
        ProviderBackoff.update(until=time.time() - 1).execute()
        board.do("FN-1", "comments", text="Yes")
        task = board.settle("FN-1")

    assert task["outcome"] == "landed", task["reason"]
    assert "result-11" in spare.requests[0][2] and len(spare.requests) == 3
    assert all(f"result-{each}" in main.requests[2][2] for each in (11, 22, 33))
    assert len(takeovers(board)) == 1 and "is back" in logged(board, "note")[-1]


@pytest.mark.parametrize("refusal", [WRONG_KEY, NO_CREDIT, NO_MODEL])
def test_a_refused_model_is_not_asked_again_for_a_while(board, refusal):
    with connected(board, "anthropic", [refusal, *TASK]) as main, connected(board, "openai", TASK, "fallbackModel"):
        assert board.settle(board.add())["outcome"] == "landed"
        assert len(main.requests) == 1 and refusal[1]["error"]["message"] in takeovers(board)[0]

        ModelRefusal.update(until=time.time() - 1).execute()
        board.add()
        board.step()

    assert len(main.requests) == 2


def test_a_new_key_brings_the_main_model_back_at_once(board):
    with (
        connected(board, "anthropic", [WRONG_KEY, *FINISH]),
        connected(board, "openai", [QUESTION], "fallbackModel"),
    ):
        board.settle(board.add(column="todo"))
        board.ok("PUT", "/providers/anthropic", {"key": "a-better-key"})
        board.do("FN-1", "comments", text="Yes")

        assert board.settle("FN-1")["outcome"] == "landed"


def test_the_fallback_stands_in_for_a_model_that_has_no_key(board):
    board.set(model="anthropic:any", fallbackModel="openai-compatible:scripted")

    assert board.settle(board.add(writes("a")))["outcome"] == "landed"
    assert "Anthropic needs a key" in takeovers(board)[0]


def test_with_both_refused_the_card_waits_and_trying_again_asks_both(board):
    with (
        connected(board, "anthropic", [WRONG_KEY, WRONG_KEY]),
        connected(board, "openai", [NO_CREDIT, *TASK], "fallbackModel"),
    ):
        task = board.settle(board.add())
        assert task["status"] == "waiting" and "Wrong key" in task["reason"] and "Pay up" in task["reason"]

        board.do("FN-1", "retry")
        assert board.settle("FN-1")["outcome"] == "landed"


def test_with_one_busy_and_one_refused_the_card_waits_for_the_busy_one(board):
    with connected(board, "anthropic", [BUSY, *TASK]), connected(board, "openai", [WRONG_KEY], "fallbackModel"):
        task = board.settle(board.add())
        assert task["status"] == "queued" and "Slow down" in task["reason"]

        let_the_backoff_pass(board)
        assert board.task("FN-1")["outcome"] == "landed"


def test_a_busy_provider_is_not_asked_for_its_other_model(board):
    board.set(fallbackModel="openai-compatible:other")
    script = writes("a")
    script.planner.insert(0, Refusal(529, {"message": "Overloaded"}, {"Retry-After": "120"}))

    assert board.settle(board.add(script))["status"] == "queued" and len(script.requests) == 1


def test_a_provider_that_lacks_one_model_is_asked_for_its_other(board):
    board.set(fallbackModel="openai-compatible:other")
    script = writes("a")
    script.planner.insert(0, Refusal(404, {"message": "Unknown", "code": "model_not_found"}))

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert '"other"' in script.requests[-1][1].raw
