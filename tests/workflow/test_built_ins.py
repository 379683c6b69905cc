"""Each built-in workflow, from a description to its end. Those of pull requests and proofs are with their kinds."""

import pytest

from fusion import wiring  # noqa: F401 - registers the node kinds
from fusion.workflow import library
from fusion.workflow.validation import problems
from tests.support.model import Script, bash, done, plan, review, writes
from tests.workflow.support import result

APPROVE = review("APPROVE")


def documents(board, task_id):
    keys = (each["key"] for each in board.ok("GET", f"/tasks/{task_id}/documents"))
    return {key: board.ok("GET", f"/tasks/{task_id}/documents/{key}")["text"] for key in keys}


@pytest.mark.parametrize("name", library._files())
def test_a_built_in_workflow_is_valid(name):
    assert problems(library.load(name)) == []


def test_a_quick_fix_and_a_fast_task_skip_agents_but_never_the_tests(board, repo):
    board.set(testCommand="test ! -e broken")
    quick = Script([bash("touch a broken"), done(), bash("rm broken"), done()])
    fast = writes("b")
    tasks = board.add(quick, workflowId="builtin:quick-fix"), board.add(fast, fast=True)

    assert [board.settle(each)["outcome"] for each in tasks] == ["landed", "landed"]
    assert {role for role, _ in quick.requests} == {"executor"} and "broken" not in repo.files()
    assert {role for role, _ in fast.requests} == {"planner", "executor", "reviewer"}


def test_each_step_has_its_own_conversation_and_a_rethought_one_starts_clean(board, repo):
    turns = [
        each for command in ("touch one", "touch half", "touch half2", "touch two") for each in (bash(command), done())
    ]
    verdicts = [APPROVE, review("REVISE", "More."), review("RETHINK", "Wrong way."), APPROVE]
    script = Script(turns, [plan(steps=("First", "Second"))], reviewer=verdicts)
    task = board.settle(board.add(script, workflowId="builtin:stepwise-coding"))

    assert task["outcome"] == "landed", task
    assert {"one", "two"} == {"one", "two", "half", "half2"} & set(repo.files())
    assert [asked.turn for asked in script.asked("executor")] == [0, 1, 0, 1, 2, 3, 0, 1]
    assert "Wrong way." in script.asked("executor")[6].prompt
    diffs = [asked.prompt.partition("<diff>")[2] for asked in script.asked("reviewer")]
    assert [("b/one" in each, "b/two" in each) for each in diffs[-2:]] == [(False, True), (True, True)]


def test_a_security_review_can_send_work_back(board, repo):
    script = Script([bash("touch a"), done(), bash("touch safe"), done()])
    script.reviewer = [APPROVE, review("REVISE", "It trusts its input."), APPROVE]
    task = board.settle(board.add(script, workflowId="builtin:review-heavy", groups=[]))

    assert (task["outcome"], "safe" in repo.files()) == ("landed", True)
    assert ["You are a security reviewer" in each.raw for each in script.asked("reviewer")] == [False, True] * 2


def test_lessons_are_written_after_landing_and_a_failure_there_blocks_nothing(board):
    learns, fails = writes("a", author=[result("Mind the cache.")]), writes("b", author=[bash("true")])
    board.set(maxTurns=5)
    first, second = (board.add(each, workflowId="builtin:compound-engineering") for each in (learns, fails))

    assert (board.settle(first)["outcome"], documents(board, first)) == ("landed", {"lessons": "Mind the cache."})
    assert "+new" in learns.asked("author")[0].prompt
    assert (board.task(second)["outcome"], board.task(second)["flags"][0][:14]) == ("landed", "After landing:")


def test_a_piece_is_briefed_drafted_edited_and_signed_off(board, repo):
    texts = [result(each) for each in ("The brief", "Rough", "Polished", "Shorter")]
    script = Script([], author=texts, plan_reviewer=[review("REVISE", "Too rough."), APPROVE])
    task_id = board.add(script, workflowId="builtin:marketing", fields={"channel": "blog", "due": "2027-03-01"})

    task = board.settle(task_id)
    assert (task["status"], task["column"], task["fields"]["channel"]) == ("waiting", "editorial", "Blog")
    assert "Too rough." in script.told("author") and "The brief" in script.asked("author")[1].prompt
    assert "Channel: Blog" in script.asked("author")[0].prompt

    board.do(task_id, "send-back", text="Make it shorter.")
    assert board.settle(task_id)["node"] == "sign-off" and "Make it shorter." in script.told("author")
    assert board.do(task_id, "continue")["outcome"] == "closed"
    assert documents(board, task_id) == {"brief": "The brief", "draft": "Shorter"}


@pytest.mark.parametrize(("choice", "end", "written"), [("some", "done", 4), ("none", "none", 2)])
def test_leads_are_found_without_touching_git(board, repo, choice, end, written):
    refs = repo.git("for-each-ref")
    script = Script([], author=[result("Leads"), result("Judged", "maybe"), result("Judged", choice), result("More")])
    task = board.settle(board.add(script, workflowId="builtin:lead-generation", fields={"count": "3"}))

    assert (task["node"], task["outcome"], len(documents(board, task["id"]))) == (end, "closed", written)
    assert repo.git("for-each-ref") == refs and not board.worktree(task["id"]).exists()
