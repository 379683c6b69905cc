"""Caps on a task, on a project's day and on everyone's month."""

import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from fusion.demo.chat_server import Answer
from fusion.harness import availability, spending
from fusion.harness.budgets import Shortfall
from fusion.harness.transcript import ModelCall
from fusion.store import settings
from fusion.store.settings import Settings
from tests.harness.support import TASK, connected, logged
from tests.support.model import Script, bash, done, writes

CAPS = [f"{scope}Budget{unit}" for scope in ("task", "daily", "overall") for unit in ("Dollars", "Tokens")]


def spend(project_id, at, tokens=0, cost=None):
    counts = {"input_tokens": tokens, "output_tokens": 0, "cache_read_tokens": 0, "cache_write_tokens": 0}
    spending.record(ModelCall(at=at, project_id=project_id, subject="other", role="", model="", cost=cost, **counts))


def spent(board):
    return spending.summary(board.project.id, settings.of(board.project), time.time())


def tokens_of(task):
    return task["usage"]["inputTokens"] + task["usage"]["outputTokens"]


@pytest.mark.parametrize("cap", CAPS)
def test_a_cap_of_zero_allows_nothing_until_it_is_raised(board, cap):
    board.set(**{cap: 0})
    script = writes("a")
    task = board.settle(board.add(script))

    assert task["status"] == ("waiting" if cap.startswith("task") else "queued")
    assert cap in task["reason"] and script.requests == []
    board.set(**{cap: None})
    assert board.settle("FN-1")["outcome"] == "landed"


@pytest.mark.parametrize("cap", ["taskBudgetTokens", "dailyBudgetTokens", "overallBudgetTokens"])
def test_a_request_too_large_for_what_is_left_is_not_sent(board, cap):
    board.set(**{cap: 20_000})
    script = writes("a")
    board.settle(board.add(script, "word " * 20_000))
    task = board.settle("FN-1", later=60)

    assert script.requests == [] and cap in task["reason"] and "the next call needs about" in task["reason"]
    board.set(**{cap: None})
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_large_request_holds_up_its_project_only_until_its_task_is_paused(board):
    board.set(dailyBudgetTokens=20_000)
    board.settle(board.add(writes("a"), "word " * 20_000))
    assert board.settle(board.add(writes("b")))["status"] == "queued"

    board.do("FN-1", "pause")
    assert board.settle("FN-2")["outcome"] == "landed"


def test_a_call_that_was_too_dear_is_measured_again_with_a_cheaper_model(board):
    board.set(dailyBudgetDollars=0.0001)
    with connected(board, "anthropic", []):
        assert "the next call needs about $" in board.settle(board.add(writes("a")))["reason"]
    board.set(model="openai-compatible:scripted")
    Shortfall.update(until=time.time() - 1).execute()

    assert board.settle("FN-1")["outcome"] == "landed"


def test_dollars_stop_a_task_and_trying_again_allows_as_much_once_more(board):
    with connected(board, "anthropic", [("bash", {"command": f"echo {each}"}) for each in range(100)]):
        board.set(taskBudgetDollars=0.02)
        first = board.settle(board.add(column="todo"))
        board.do("FN-1", "retry")
        second = board.settle("FN-1")

    assert all(task["status"] == "waiting" and "taskBudgetDollars" in task["reason"] for task in (first, second))
    assert 0 < first["usage"]["cost"] <= 0.02 and 0 < second["usage"]["cost"] - first["usage"]["cost"] <= 0.02


def test_a_cap_lowered_in_mid_run_stops_the_next_call(board):
    script = Script([lambda asked: board.set(taskBudgetTokens=1) and bash("touch a"), done()])

    assert "taskBudgetTokens" in board.settle(board.add(script, column="todo"))["reason"]
    assert len(script.requests) == 1


def test_the_days_cap_ends_at_midnight_and_the_months_on_the_first(database, model):
    caps, noon = Settings(model="openai-compatible:x", overall_budget_dollars=120), datetime(2030, 12, 30, 12)
    last_second, next_day = (noon + timedelta(hours=12, seconds=each) for each in (-1, 0))
    spend(1, noon.timestamp(), cost=50)

    assert "daily limit of $50.00 (dailyBudgetDollars)" in availability.obstacle(1, caps, last_second.timestamp())
    assert availability.obstacle(2, caps, noon.timestamp()) is None
    assert availability.obstacle(1, caps, next_day.timestamp()) is None

    spend(2, next_day.timestamp(), cost=70)
    assert "monthly limit of $120.00 (overallBudgetDollars)" in availability.obstacle(3, caps, next_day.timestamp())
    assert availability.obstacle(3, caps, datetime(2031, 1, 1).timestamp()) is None


def test_a_card_held_by_the_days_cap_starts_by_itself_the_next_day(board):
    spend(board.project.id, time.time(), cost=50)
    script = writes("a")
    assert "dailyBudgetDollars" in board.settle(board.add(script))["reason"]

    spending.DailySpend.update(day="2001-01-01").execute()
    assert board.settle("FN-1")["outcome"] == "landed"


def test_an_unknown_cost_reads_unknown_and_its_tokens_still_count(board):
    task = board.settle(board.add(writes("a")))
    today = spent(board).today

    assert task["usage"]["cost"] is None and "unknown" in board.page("/tasks/FN-1")
    assert (today.dollars, today.tokens, today.unpriced_calls) == (None, tokens_of(task), task["usage"]["calls"])
    board.set(dailyBudgetTokens=today.tokens)
    assert "dailyBudgetTokens" in board.settle(board.add(writes("b")))["reason"]


def test_the_summary_sets_what_was_spent_beside_the_caps(board):
    assert spent(board).today == spending.Allowance(0, 50, 0, 150_000_000, 0)
    with connected(board, "anthropic", TASK):
        task = board.settle(board.add())
    spend(board.project.id + 1, time.time(), tokens=7, cost=1)
    summary, cost = spent(board), task["usage"]["cost"]

    assert summary.today == spending.Allowance(pytest.approx(cost), 50, 6300, 150_000_000, 0)
    assert summary.month == spending.Allowance(pytest.approx(cost + 1), 500, 6307, 1_500_000_000, 0)


def test_a_server_that_reports_no_usage_is_still_capped(board):
    board.set(taskBudgetTokens=10_000)
    script = Script([replace(bash(f"echo {each}"), reports_usage=False) for each in range(50)])
    task = board.settle(board.add(script, column="todo"))

    assert "taskBudgetTokens" in task["reason"] and all(call.estimated for call in ModelCall.select())
    assert 0 < sum(len(asked.raw) // 4 for _, asked in script.requests) <= tokens_of(task)


def test_a_call_cut_off_by_a_pause_is_counted(board):
    board.add(Script([Answer("word " * 600, seconds=30)]), column="todo")
    board.run_until(lambda: logged(board, "text"))
    board.do("FN-1", "pause")
    task = board.settle("FN-1")

    assert task["usage"]["inputTokens"] > 500 and task["usage"]["outputTokens"] > 0
    assert spent(board).today.tokens == tokens_of(task)


def test_a_call_under_way_already_counts_against_other_tasks(board):
    board.set(dailyBudgetTokens=50_000)
    first, second = Script([Answer("word " * 600, seconds=30)]), writes("b")
    board.add(first, "word " * 20_000, column="todo")
    board.run_until(lambda: first.requests)
    board.add(second, "word " * 20_000)

    board.run_until(lambda: "dailyBudgetTokens" in (board.task("FN-2")["reason"] or ""))
    assert second.requests == []


def test_the_gate_does_not_import_the_model_library():
    check = "import sys, fusion.harness.availability; print('pydantic_ai' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, timeout=60).stdout == "False\n"
