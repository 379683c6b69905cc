import json

import pytest

from fusion.demo.chat_server import Refusal
from tests.support.model import runs, writes


def named(**models):
    return {key: f"openai-compatible:{name}" for key, name in models.items()}


def models_used(script):
    return {role: asked.model for role, asked in script.requests}


def test_each_lane_takes_its_model_from_the_task_then_the_project_then_the_global_settings(board):
    board.ok("PUT", "/settings?scope=global", named(plannerModel="global", reviewerModel="global"))
    board.set(**named(reviewerModel="project", executorModel="project"))
    first, second, third = writes("a"), writes("b"), writes("c")
    board.settle(board.add(first, **named(executorModel="task")))
    board.settle(board.add(second, **named(model="all")))
    board.set(**named(model="nearer"))
    board.settle(board.add(third))

    assert list(models_used(first).values()) == ["global", "project", "task", "project"]
    assert set(models_used(second).values()) == {"all"} and models_used(third)["planner"] == "nearer"


def test_a_conflict_goes_to_the_fixer_in_a_conversation_of_its_own(board, repo):
    board.set(**named(conflictFixerModel="fixer"))
    script = runs("echo ours > a", "echo both > a")
    board.step_to(board.add(script), "land")
    repo.commit({"a": "theirs\n"})
    board.settle()

    assert [(asked.model, asked.turn) for asked in script.asked("executor")][1:3] == [("scripted", 1), ("fixer", 0)]
    assert "Conflicts: a" in script.told("executor", 2) and repo.show("a") == "both"


def test_a_task_waits_only_for_the_model_that_it_needs(board):
    board.set(reviewerModel="anthropic:keyless")
    board.add(writes("a"))
    other = board.add(writes("b"), **named(model="own"))

    assert board.settle(other)["outcome"] == "landed" and "Anthropic needs a key" in board.task("FN-1")["reason"]
    board.ok("PATCH", "/tasks/FN-1", named(reviewerModel="own"))
    assert board.settle("FN-1")["outcome"] == "landed"


def test_giving_a_refused_task_another_model_frees_it(board):
    script = writes("a")
    script.planner.insert(0, Refusal(404, {"message": "Unknown"}))
    assert board.settle(board.add(script, **named(model="typo")))["status"] == "waiting"

    assert "model" not in board.ok("PATCH", "/tasks/FN-1", {"model": ""})
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_project_replaces_or_extends_a_prompt_and_its_words_are_not_a_template(board, repo):
    repo.commit({"AGENTS.md": "Use tabs."})
    board.set(plannerPrompt="Plan {{ 6 * 7 }} tersely.", executorPrompt="{default}\nWrite in French.")
    script = writes("a")
    board.settle(board.add(script))
    planner, executor = (script.asked(role)[0].messages[0]["content"] for role in ("planner", "executor"))

    assert planner.startswith("Plan {{ 6 * 7 }} tersely.") and "You plan" not in planner and "Use tabs." in planner
    assert executor.startswith("You carry out") and "Write in French." in executor


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
def test_each_lane_has_its_own_thinking_level(board):
    board.set(model="openai-compatible:o4-mini", thinking="low", reviewerThinking="high")
    script = writes("a")
    assert board.settle(board.add(script, plannerThinking="medium"))["reason"] == ""

    efforts = {role: json.loads(asked.raw).get("reasoning_effort") for role, asked in script.requests}
    assert efforts == {"planner": "medium", "plan_reviewer": "high", "executor": "low", "reviewer": "high"}
