"""The usage report, through the API, the page and the command."""

import json
import time
from datetime import date, datetime, timedelta

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.demo.chat_server import Refusal
from fusion.harness import spending
from fusion.harness.transcript import ModelCall
from fusion.store.changes import Change
from fusion.usage import landings
from fusion.web import live, usage
from tests.harness.support import TASK, connected
from tests.support.model import Script, bash, call, done, review, runs, writes


def spend(board, cost, days_ago=0, **fields):
    at = datetime.combine(date.today() - timedelta(days_ago), datetime.min.time()).timestamp()
    tokens = {"input_tokens": 1000, "output_tokens": 100, "cache_read_tokens": 250, "cache_write_tokens": 0}
    usual = {"project_id": board.project.id, "subject": "FN-1", "role": "executor", "model": "lab:big"}
    spending.record(made := ModelCall(at=at, cost=cost, **{**tokens, **usual, **fields}))
    return made


def column(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_calls_add_up_by_day_model_agent_and_task_within_the_period_and_project(board):
    spend(board, 1.0)
    spend(board, 2.0, 6, model="lab:small", role="planner", subject="FN-2", cache_read_tokens=750)
    spend(board, 4.0, 7)
    spend(board, 8.0, project_id=99)
    found = board.ok("GET", "/usage?days=7")

    assert [day["cost"] for day in found["byDay"]] == [2, 0, 0, 0, 0, 0, 1]
    assert column(found["byModel"], "model", "cost", "cacheHitRate") == [("lab:small", 2, 0.75), ("lab:big", 1, 0.25)]
    assert column(found["byAgent"], "agent", "cost") == [("planner", 2), ("executor", 1)]
    assert column(found["byTask"], "id", "cost") == [("FN-2", 2), ("FN-1", 1)]
    assert column([found["total"]], "cost", "inputTokens", "outputTokens", "cacheHitRate") == [(3, 2000, 200, 0.5)]
    assert (found["today"]["dollars"], found["today"]["dollarCap"]) == (1, 50) and found["month"]["dollars"] >= 9


def test_a_corrected_call_counts_once_and_a_refunded_one_not_at_all(board):
    corrected = spend(board, None)
    corrected.cost, corrected.output_tokens = 0.5, 7
    spending.record(corrected)
    spending.refund(spend(board, 3.0, model="lab:refused"))
    models = board.ok("GET", "/usage")["byModel"]

    assert column(models, "model", "calls", "unpricedCalls", "cost", "outputTokens") == [("lab:big", 1, 0, 0.5, 7)]


def test_a_price_that_is_not_known_never_reads_as_zero(board):
    def shown():
        return board.page("/usage").lower(), CliRunner().invoke(main, ["usage"]).output

    spend(board, None)
    assert board.ok("GET", "/usage")["total"]["cost"] is None
    assert all("unknown" in each and "$0.00" not in each for each in shown())

    spend(board, 2.0, model="lab:priced")
    assert all("at least $2.00" in each and "unknown" in each for each in shown())


def test_a_landed_task_costs_what_all_its_agents_spent(board):
    began = time.time()
    with connected(board, "anthropic", TASK):
        task = board.settle(board.add())
    [found] = board.ok("GET", "/usage")["performance"]

    assert found["model"].startswith("anthropic:") and (found["landed"], found["firstPassRate"]) == (1, 1)
    assert found["costPerTask"] == pytest.approx(task["usage"]["cost"])
    assert 0 < found["cycleSeconds"] < time.time() - began


def test_only_a_trip_back_to_the_executor_spoils_a_first_pass(board):
    rejected = Refusal(400, {"message": "Unsupported parameter"})
    scripts = {
        "smooth": writes("a"),
        "revised": runs("touch b", "touch c", reviewer=[review("REVISE"), review("APPROVE")]),
        "retried": Script([rejected, bash("touch d"), done()]),
        "unfinished": Script([call("ask_user", question="Which?")]),
    }
    for name, script in scripts.items():
        board.settle(board.add(script, executorModel=f"openai-compatible:{name}"))
    board.do("FN-3", "retry")
    board.do("FN-1", "revert")
    assert board.settle("FN-5")["outcome"] == "landed"

    assert column(board.ok("GET", "/usage")["performance"], "model", "landed", "firstPassRate", "costPerTask") == [
        ("openai-compatible:retried", 1, 1, None),
        ("openai-compatible:revised", 1, 0, None),
        ("openai-compatible:smooth", 1, 1, None),
    ]


def test_a_race_counts_all_its_attempts_towards_the_task_and_credits_the_winner(board):
    script = Script([], by_model={"good": writes("a"), "idle": Script([bash("true"), bash("pwd"), done()])})
    task = board.settle(board.add(script, race=["openai-compatible:idle", "openai-compatible:good"]))
    found, calls = board.ok("GET", "/usage"), ModelCall.select().count()

    assert task["outcome"] == "landed" and calls > task["usage"]["calls"]
    assert column(found["byTask"], "id", "calls") == [("FN-1", calls)]
    assert column(found["performance"], "model", "firstPassRate", "unpricedCalls") == [
        ("openai-compatible:good", 1, calls)
    ]


def test_cost_a_task_is_the_mean_and_cycle_time_the_median_of_the_period(board):
    same = {"project_id": board.project.id, "model": "lab:big", "calls": 1, "unpriced_calls": 0}
    for number, (at, amount) in enumerate([(time.time(), 1), (time.time(), 2), (time.time(), 9), (0, 500)]):
        landings.LandedTask.create(task_id=number, at=at, first_pass=amount < 9, seconds=amount, dollars=amount, **same)
    rows = board.ok("GET", "/usage")["performance"]

    assert column(rows, "landed", "firstPassRate", "costPerTask", "cycleSeconds") == [(3, 2 / 3, 4, 2)]


def test_the_page_has_charts_with_words_and_no_inline_style(board):
    assert "No model was called in this period" in board.page("/usage")
    board.add(title="<b>Bold</b>")
    spend(board, 45.0)
    page = board.page("/usage?days=7")

    assert 'role="img" aria-label="Spend by day' in page and "Table of days" in page and "Nearly reached" in page
    assert "&lt;b&gt;Bold" in page and "style=" not in page


def test_a_long_period_is_drawn_in_weeks_that_end_today(board):
    for cost, days_ago in ((1.0, 0), (2.0, 6), (4.0, 7), (8.0, 364)):
        spend(board, cost, days_ago)
    page = board.page("/usage?days=365")

    for cost, days_ago in ((3, 6), (4, 13), (8, 364)):
        assert f"<title>{date.today() - timedelta(days_ago)}: ${cost}.00</title>" in page


def test_the_page_follows_changes_but_not_an_agents_chatter(board):
    with board.app.test_request_context("/usage"):
        channel = live._Channel("/usage", page=usage.show())

    assert channel.shows(Change(board.project.id, "FN-1"))
    assert not channel.shows(Change(board.project.id, "FN-1", chatter=True))


def test_the_command_prints_what_the_api_returns(board):
    board.settle(board.add(writes("a")))
    plain, as_json = (CliRunner().invoke(main, ["usage", "--days", "3", *more]).output for more in ([], ["--json"]))

    assert json.loads(as_json) == board.ok("GET", "/usage?days=3")
    assert "First pass" in plain and "openai-compatible:scripted" in plain


@pytest.mark.parametrize("days", ["0", "367", "week"])
def test_a_period_out_of_range_is_refused(board, days):
    assert board.call("GET", f"/api/usage?days={days}")[0] == board.call("GET", f"/usage?days={days}")[0] == 400
