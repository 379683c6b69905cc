from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion.pipeline.nodes  # noqa: F401 - registers the node kinds
from fusion.errors import BadInput
from fusion.workflow import library
from fusion.workflow.graph import END, Edge, Node
from fusion.workflow.outcomes import Outcome
from fusion.workflow.validation import validate
from fusion.workflow.walker import DeadEnd, Exhausted, Go, route

CODING = library.load(library.DEFAULT)


def with_edge(*edge):
    return replace(CODING, edges=(*CODING.edges, Edge(*edge)))


def test_an_edge_for_the_value_comes_before_one_for_failure():
    assert route(CODING, "land", Outcome(False, value="target-moved"), {}).target == "land"
    assert route(CODING, "land", Outcome(False, value="other"), {}).target == "execute"


def test_an_outcome_with_no_edge_goes_nowhere():
    assert isinstance(route(CODING, "review", Outcome(False, value="MAYBE"), {}), DeadEnd)


def test_a_spent_budget_stops_unless_the_graph_has_a_way_out():
    spent = {"test failure": ["1", "2", "3"]}

    assert isinstance(route(CODING, "test", Outcome(False), spent), Exhausted)
    assert route(with_edge("test", "outcome:exhausted", "review"), "test", Outcome(False), spent).target == "review"


@given(st.randoms(use_true_random=False))
def test_every_walk_ends_and_reaches_done_only_by_a_successful_landing(random):
    bound = (1 + sum(edge.rework or 0 for edge in CODING.edges)) * len(CODING.nodes)
    at, spent, path = "plan", {}, []
    while CODING.node(at).kind != END:
        when = random.choice([edge.when for edge in CODING.edges if edge.source == at])
        step = route(CODING, at, Outcome(when == "success", value=when.partition(":")[2] or None), spent)
        if not isinstance(step, Go):
            return
        path.append((at, when))
        at, spent = step.target, step.spent
        assert len(path) <= bound
    assert path[-1] == ("land", "success") and {("test", "success"), ("review", "success")} <= set(path)


@pytest.mark.parametrize(
    ("graph", "says"),
    [
        (with_edge("execute", "failure", "plan"), "is in a loop"),
        (with_edge("execute", "failure", "nowhere"), "no node nowhere"),
        (with_edge("execute", "sometimes", "test"), "must match"),
        (with_edge("execute", "success", "review"), "appears twice"),
        (with_edge("test", "outcome:exhausted", "plan", 1), "rework budget away"),
        (replace(CODING, nodes=(*CODING.nodes, Node("x", "magic", "X", "todo"))), "unknown kind magic"),
        (replace(CODING, nodes=(*CODING.nodes, Node("x", "test", "X", "todo"))), "Node x has no way on"),
        (replace(CODING, columns=CODING.columns[:-1]), "role archive"),
    ],
)
def test_a_bad_graph_is_refused_with_the_place_named(graph, says):
    with pytest.raises(BadInput, match=says):
        validate(graph)
