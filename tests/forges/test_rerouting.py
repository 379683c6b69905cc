from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fusion.forges import rerouting
from fusion.workflow import library
from fusion.workflow.kinds import kind_of
from fusion.workflow.outcomes import Outcome
from fusion.workflow.validation import problems
from fusion.workflow.walker import DeadEnd, route
from tests.workflow.support import graph

STEPS = ["pr-create", "pr-respond", "pr-merge"]


def assert_lands_only_by_pull_request(before):
    after = rerouting.checked(before)
    landings = sum(kind_of(node).lands for node in before.nodes)
    assert [node.kind for node in after.nodes if node.kind in (*STEPS, "land")] == STEPS * landings
    assert {node for node in before.nodes if node.kind not in ("land", "merge-gate")} <= set(after.nodes)
    assert after.id == before.id and rerouting.reroute(after) is after
    return after


def test_every_built_in_workflow_lands_by_pull_request_and_keeps_its_other_steps(database):
    for each in library.every():
        after = assert_lands_only_by_pull_request(each)
        for node in (node for node in after.nodes if node.kind in STEPS):
            for when in set(kind_of(node).yields) - {"failure"}:
                assert after.edge(node.id, when), (each.id, node.id, when)

    compound = rerouting.reroute(library.load("builtin:compound-engineering"))
    assert compound.edge("pr-merge", "success").target == "learn"
    assert rerouting.reroute(library.load("builtin:quick-fix")).column_named("in-review").entry == "pr-create"
    coding, own = rerouting.reroute(library.load()), library.load("builtin:pr-workflow")
    assert replace(coding, id=own.id, name=own.name, description=own.description) == own


@pytest.mark.parametrize(("way_on", "stays"), [("land", False), ("check", True)])
def test_a_gate_stays_if_it_guards_more_than_the_landing(way_on, stays):
    nodes = {"build": "execute", "gate": "merge-gate", "check": "test", "land": "land"}
    edges = ("build success gate", "build failure check", f"gate success {way_on}", "check success land")
    after = assert_lands_only_by_pull_request(graph(nodes, *edges, "land success done"))
    assert ("gate" in [node.id for node in after.nodes]) == stays


_WAYS = st.tuples(
    st.sampled_from(["land", "other", "gate", "pr-create"]),
    st.sampled_from(["failure", "new-message", "target-moved", "exhausted", "gave-up"]),
    st.sampled_from(["build 2", "gate 1", "land 3", "pr-create 1", "other", "done"]),
)


@settings(max_examples=40)
@given(st.lists(_WAYS, max_size=4, unique_by=lambda way: way[:2]))
def test_any_valid_workflow_stays_valid_and_answers_a_review_five_times(ways):
    nodes = {"build": "execute", "pr-create": "test", "gate": "merge-gate", "land": "land", "other": "land"}
    edges = ("build success pr-create", "build failure other", "pr-create success gate", "gate success land")
    before = graph(nodes, *edges, "land success done", "other success done", *map(" ".join, ways))
    assume(not problems(before))
    after = assert_lands_only_by_pull_request(before)

    for node in (node for node in after.nodes if node.kind == "pr-respond"):
        assert not isinstance(route(after, node.id, Outcome(False), {}), DeadEnd)
        edge = after.edge(node.id, "failure")
        assert edge.rework == 5 and node.id in after.reached([edge.target])
