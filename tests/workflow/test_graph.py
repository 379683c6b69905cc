from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion import wiring  # noqa: F401 - registers the node kinds
from fusion.errors import BadInput
from fusion.workflow import library
from fusion.workflow.graph import END, Edge, Node
from fusion.workflow.outcomes import Outcome
from fusion.workflow.validation import problems, validate
from fusion.workflow.walker import DeadEnd, Exhausted, Go, route
from tests.workflow.support import graph as made

CODING = library.load(library.DEFAULT)
BRANCHES = ("s a a", "s b b", "a success j", "b success j", "j success done")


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


@given(st.sampled_from(sorted(library._files())), st.randoms(use_true_random=False))
def test_however_a_graph_is_rewired_it_is_refused_or_every_walk_ends(name, random):
    graph, steps_left = library.load(name), 3
    names, edges = [node.id for node in graph.nodes], list(graph.edges)
    for _ in range(random.randint(1, 2)):
        changed = random.choice([{"target": random.choice(names)}, {"rework": None}, {"source": random.choice(names)}])
        edges[at] = replace(edges[(at := random.randrange(len(edges)))], **changed)
    if found := problems(graph := replace(graph, edges=tuple(edges))):
        assert all(each.name and each.text.endswith(".") for each in found)
        return
    at, spent = graph.columns[0].entry, {}
    for _ in range((1 + steps_left) * (1 + sum(edge.rework or 0 for edge in edges)) * len(names)):
        whens = [edge.when for edge in edges if edge.source == at and (steps_left or edge.when != "outcome:step")]
        when = random.choice(whens or ["success"])
        steps_left -= when == "outcome:step"
        step = route(graph, at, Outcome(when == "success", value=when.partition(":")[2] or None), spent)
        if not isinstance(step, Go):
            return
        at, spent = step.target, step.spent
    pytest.fail("it goes round for ever")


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
        (made({"a": ("gate", {})}, "a success done"), "Node a has a wrong option.*exactly one of"),
        (made({"a": ("script", {"command": "rm -rf x\rls"})}, "a success done"), "Node a has a wrong option"),
        (made({"a": ("code", {"file": "a.py", "source": "1"})}, "a success done"), "source"),
        (made({"a": "land", "b": "hold"}, "a success b", "b success done"), "Node b is reached after landing"),
        (made({"a": ("test", {}, {"group": "g"})}, "a success done", groups=[{"id": "g", "name": "G"}]), "be optional"),
        (made({"a": "join"}, "a success done"), "exactly one split"),
        (made({"a": "foreach", "b": "test"}, "a step b", "b success done"), "lead back to it"),
        (made({"s": "split", "a": "land", "b": "test", "j": "join"}, *BRANCHES), "where a land cannot be"),
    ],
)
def test_a_bad_graph_is_refused_with_the_place_named(graph, says):
    with pytest.raises(BadInput, match=says):
        validate(graph)
