import pytest

from fusion.demo.chat_server import Answer
from tests.support.model import call, plan, review, runs, writes


def test_revise_is_mended_in_place_and_the_next_review_knows_what_was_asked(board, repo):
    script = runs("echo draft > a", "echo final >> a", reviewer=[review("REVISE", "Say final."), review("APPROVE")])
    board.settle(board.add(script))

    assert repo.show("a") == "draft\nfinal"
    assert "Say final." in script.told("executor", 2)
    assert "Say final." in script.told("reviewer") and "+final" in script.told("reviewer")
    assert [each["verdict"] for each in board.ok("GET", "/tasks/FN-1/reviews")] == ["APPROVE", "REVISE", "APPROVE"]


def test_rethink_sets_the_work_aside_and_plans_again(board, repo):
    script = runs("touch wrong", "touch right", reviewer=[review("RETHINK", "Wrong way."), review("APPROVE")])
    board.settle(board.add(script))

    assert repo.files() == ["README.md", "right"]
    assert "Wrong way." in script.asked("planner")[1].prompt
    assert script.asked("executor")[2].turn == 0
    assert any("wrong" in repo.files(ref) for ref in repo.kept("FN-1"))


@pytest.mark.parametrize(
    "unreadable",
    [Answer("Looks good, APPROVE!"), review("LGTM"), Answer(calls=[("submit_review", '{"verdict": "APP')])],
)
def test_an_unreadable_verdict_is_retried_and_is_never_approval(board, repo, unreadable):
    task = board.settle(board.add(writes("a", reviewer=[unreadable])))

    assert task["status"] == "waiting" and "no readable verdict" in task["reason"]
    assert [each["verdict"] for each in board.ok("GET", "/tasks/FN-1/reviews")][:3] == ["UNAVAILABLE"] * 3
    assert repo.landed("FN-1") == []


def test_a_verdict_that_comes_on_the_second_try_counts(board):
    assert board.settle(board.add(writes("a", reviewer=[Answer("Hm.")] * 3 + [review("APPROVE")])))["commit"]


def test_the_same_diff_rejected_twice_ends_the_loop_and_a_person_may_overrule(board, repo):
    script = writes("a", reviewer=[review("REVISE")])
    task = board.settle(board.add(script))

    assert "same work twice" in task["reason"] and len(script.asked("reviewer")) == 2
    assert (task["column"], task["actions"]) == ("in-review", ["retry", "merge", "close"])
    board.do("FN-1", "merge")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_long_diff_is_cut_and_the_rest_can_be_fetched(board):
    script = runs("seq 30000 > a; echo needle > z", reviewer=[call("diff", path="z"), review("APPROVE")])
    board.settle(board.add(script))

    assert "needle" not in script.told("reviewer", 0) and len(script.asked("reviewer")[0].raw) < 100_000
    assert "+needle" in script.told("reviewer", 1)


def test_a_plan_waits_for_approval_and_can_be_sent_back_or_edited(board):
    board.set(requirePlanApproval=True)
    script = writes("a")
    script.planner.append(plan("a", summary="Second thoughts."))
    task = board.settle(board.add(script))
    assert (task["column"], task["status"], task["actions"]) == ("triage", "waiting", ["approve-plan"])

    board.do("FN-1", "send-back", text="Think again")
    assert board.settle("FN-1")["plan"]["summary"] == "Second thoughts."
    assert "Think again" in script.told("planner")

    board.ok("PUT", "/tasks/FN-1/plan", {"summary": "My own plan.", "steps": [{"title": "My step"}]})
    assert board.settle("FN-1")["status"] == "waiting" and script.asked("executor") == []
    board.do("FN-1", "approve-plan")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert "My step" in script.asked("executor")[0].prompt


def test_a_new_description_voids_the_plan_and_its_approval(board):
    board.set(requirePlanApproval=True, autoMerge=False)
    script = writes("a")
    board.settle(board.add(script))
    board.do("FN-1", "approve-plan")
    assert board.settle("FN-1")["column"] == "in-review"

    board.ok("PATCH", "/tasks/FN-1", {"description": f"{script.marker} Something else"})
    task = board.settle("FN-1")
    assert (task["column"], task["actions"]) == ("triage", ["approve-plan"])
    assert script.asked("planner")[-1].turn == 0 and "Something else" in script.told("planner")
