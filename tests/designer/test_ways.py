"""Dry runs, and the ways of real tasks."""

import re

import pytest

import fusion.cli.common  # noqa: F401 - registers the node kinds
from fusion.designer import rehearsal, trail
from fusion.errors import BadInput
from fusion.tasks.models import find
from fusion.workflow import library
from tests.designer.support import forked
from tests.workflow.support import graph, saved


def run(own, groups=None, fast=False, **outcomes):
    chosen = {name.replace("_", "-"): words.split(",") for name, words in outcomes.items()}
    own = library.load(f"builtin:{own}") if isinstance(own, str) else own
    return rehearsal.run(own, rehearsal.Choices(outcomes=chosen, groups=groups, fast=fast))


def path(done):
    return " ".join(each.node.id if each.visit else f"({each.node.id})" for each in done.stops)


def test_a_dry_run_spends_budgets_skips_groups_and_says_how_it_ends(database):
    assert {run(each).ending for each in library.every()} == {"landed", "closed"}
    twice = run("coding", test="failure,failure")
    assert [each.budget for each in twice.stops if each.node.id == "test"] == [(1, 3), (2, 3), None]
    assert twice.ending == "landed" and twice.trail.visits["execute"] == 3

    always = run("coding", groups=[], review=",REVISE*", land="failure")
    assert (always.ending, always.trail.visits["review"], always.trail.here) == ("exhausted", 5, {"review": "waiting"})
    assert path(always).startswith("plan (plan-review) approval") and "3 times, the limit" in always.reason
    assert "(plan-review)" in path(run("coding", fast=True))
    assert path(run("lead-generation", qualify="none")) == "source qualify none"
    assert run("coding", review="failure").ending == "dead-end"

    looping = graph({"again": "loop"}, "again again again 2", "again exhausted done")
    assert run(looping).trail.taken == {"again outcome:again": 2, "again outcome:exhausted": 1}
    assert run(graph({"again": "loop"}, "again again again 900", "again exhausted done")).ending == "too-long"
    after = graph({"land": "land", "check": ("gate", {"value": "x"})}, "land success check", "check success done")
    assert run(after, check="failure").ending == "landed"
    with pytest.raises(BadInput, match=r"test cannot yield REVISE\. It yields success and failure"):
        run("coding", test="REVISE")


def test_a_dry_run_goes_through_branches_and_steps(database):
    assert path(run(forked())) == "fork left right meet done"
    assert path(run(forked(), groups=[])) == "fork left (right) meet done"
    assert [run(forked(mode), right="failure").ending for mode in ("all", "any")] == ["dead-end", "closed"]
    assert [run(forked(mode), left="failure*").ending for mode in ("all", "any")] == ["exhausted", "closed"]

    stepwise = run("stepwise-coding", step_review="REVISE,,REVISE")
    reviews = [(each.within, each.budget) for each in stepwise.stops if each.node.id == "step-review"]
    assert reviews == [("step 1", (1, 3)), ("step 1", None), ("step 2", (1, 3)), ("step 2", None)]
    for parallel, expected in {False: "each check each check each done", True: "each check check done"}.items():
        nodes = {"each": ("foreach", {"parallel": parallel}), "check": ("gate", {"value": "x"})}
        own = graph(nodes, "each step check", "check success each", "check failure each", "each success done")
        assert path(run(own)) == expected and run(own, check=",failure").ending == "dead-end"


def test_a_tasks_tab_shows_its_own_graph_with_the_way_that_a_dry_run_foretells(board):
    nodes = {
        "skip": ("hold", {}, {"group": "more"}),
        "fork": "split",
        "check": ("gate", {"value": "missing"}),
        "wait": "hold",
        "other": ("notify", {"text": "Hello"}),
        "meet": "join",
    }
    edges = ("skip success fork", "fork a check", "fork b other", "check failure check 2", "check exhausted wait")
    rest = ("wait success meet", "other success meet", "meet success done")
    own = graph(nodes, *edges, *rest, groups=[{"id": "more", "name": "More"}])
    board.settle(board.add(text="Go", workflowId=saved(own)))
    saved(forked())

    page = board.page("/tasks/FN-1/workflow")
    said = dict(re.findall(r'data-(?:node|edge)="([^"]+)" role="img" aria-label="([^"]+)"', page))
    assert said["check"].endswith("3 visits") and "skipped" in said["skip"] and said["other"].endswith("1 visit")
    assert said["wait"].endswith("now waiting") and said["meet"].endswith("now queued")
    assert said["check failure"].endswith("rework 2 of 2, taken 2 times")
    assert 'href="/tasks/FN-2"' in page and "keeps the graph that it started with" in page

    board.do("FN-2", "continue")
    assert board.settle("FN-1")["status"] == "done"
    real, foretold = trail.of(find("FN-1"), []), run(own, check="failure*").trail
    assert (real.visits, real.taken, real.skipped) == (foretold.visits, foretold.taken, foretold.skipped)
    assert "now done" not in board.page("/tasks/FN-2/workflow")
