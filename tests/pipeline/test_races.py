import pytest

from fusion.demo.chat_server import Refusal
from tests.support import until
from tests.support.model import Script, bash, call, plan, review, runs


def race(board, ranking=(), **entrants):
    script = Script([], [plan("a")], judge=[call("submit_ranking", ranking=each, notes="Why.") for each in ranking])
    script.by_model = entrants
    board.add(script, race=[f"openai-compatible:{name}" for name in entrants])
    return script


def results(board):
    return [(each["result"], each["rank"], each["isChosen"]) for each in board.ok("GET", "/tasks/FN-1/attempts")]


def test_tests_eliminate_a_reviewer_ranks_the_rest_and_the_winner_lands(board, repo):
    board.set(testCommand="! grep broken a")
    entrants = {name: runs(f"echo {text} > a") for name, text in (("m1", "fine"), ("m2", "broken"), ("m3", "best"))}
    script = race(board, [["B"], ["B", "A"]], **entrants)
    board.settle()

    assert results(board) == [("passed", 2, False), ("eliminated", None, False), ("passed", 1, True)]
    assert repo.show("a") == "best" and repo.git("rev-list", "--count", "main") == "2" and repo.landed("FN-1")
    assert len(script.asked("planner")) == 1 and "exactly once" in script.told("judge")
    assert "+fine" in script.asked("judge")[0].prompt and "m3" not in script.asked("judge")[0].prompt
    assert [task["id"] for task in board.ok("GET", "/tasks")] == ["FN-1"]
    assert repo.git("branch", "--list", "fusion/*") == ""


def test_a_person_compares_the_attempts_and_overrules(board, repo):
    board.set(autoMerge=False)
    race(board, [["A", "B"]], m1=runs("echo first > a"), m2=runs("echo second > a"))
    board.settle()
    page = board.page("/tasks/FN-1/race")
    assert all(words in page for words in ("m1", "m2", "Ranked 2", "Why.", "/tasks/FN-3/file?path=a", "Choose this"))

    board.do("FN-1", "choose", attempt="FN-3")
    board.settle()
    board.do("FN-1", "merge")
    board.settle()
    assert repo.show("a") == "second" and board.refused("FN-1", "choose", attempt="FN-2")[0] == 409


def test_the_winners_model_deals_with_the_review(board, repo):
    winner = runs("echo draft > a", "echo final > a")
    script = race(board, m1=Script([Refusal(401, {"message": "No"})]), m2=winner)
    script.reviewer.insert(0, review("REVISE", "Say final."))
    board.settle()

    assert repo.show("a") == "final" and "Say final." in winner.told("executor", 2) and script.asked("judge") == []


def test_when_no_attempt_passes_the_card_waits_and_a_retry_races_again(board):
    race(board, m1=runs("true", "touch a"), m2=runs("true"))

    assert board.settle("FN-1")["reason"] == "No attempt passed the tests."
    board.do("FN-1", "retry")
    assert board.settle("FN-1")["outcome"] == "landed"


@pytest.mark.parametrize(("verb", "status"), [("pause", "paused"), ("archive", "done"), ("close", "done")])
def test_attempts_run_together_hear_comments_and_stop_with_their_task(board, verb, status):
    entrants = {name: Script([bash("sleep 60")]) for name in ("m1", "m2")}
    race(board, **entrants)
    board.do("FN-1", "comments", text="Use blue")
    board.run_until(lambda: len(board.sleepers()) == 2)
    assert board.task("FN-1")["reason"] == "Waiting for FN-2 and FN-3." and board.refused("FN-2", "merge")[0] == 409
    board.do("FN-1", verb)

    assert [board.settle(each)["status"] for each in ("FN-2", "FN-3")] == [status] * 2
    assert "Use blue" in entrants["m2"].told("executor")
    until(lambda: not board.sleepers())


@pytest.mark.parametrize("models", [["openai:one"], ["openai:one", "two"], ["openai:one"] * 9])
def test_a_race_needs_two_to_eight_real_models(board, models):
    assert board.call("POST", "/api/tasks", {"description": "x", "race": models})[0] == 400
