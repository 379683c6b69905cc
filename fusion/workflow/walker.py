"""Choosing the next node. It only routes: it runs nothing and stores nothing."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from fusion.text import counted
from fusion.workflow.graph import EACH_STEP, EXHAUSTED, SPLIT, Graph, Node
from fusion.workflow.kinds import kind_of
from fusion.workflow.outcomes import Outcome

Spent = Mapping[str, list[str]]  # For each rework edge, what was judged each time that it was taken.


@dataclass(frozen=True)
class Go:
    target: str
    spent: Spent


@dataclass(frozen=True)
class Exhausted:
    target: str  # Where the task would go if a person granted more rounds.
    reason: str


@dataclass(frozen=True)
class DeadEnd:
    reason: str


def route(graph: Graph, at: str, outcome: Outcome, spent: Spent) -> Go | Exhausted | DeadEnd:
    if graph.node(at).kind == SPLIT:  # The task waits at the join while its branches run.
        return Go(graph.regions[at].ends[0], spent)
    plain = "success" if outcome.success else "failure"
    edge = (graph.edge(at, f"outcome:{outcome.value}") if outcome.value else None) or graph.edge(at, plain)
    if not edge:
        if not outcome.success and (region := graph.region_around(at)) and region.opener.kind == SPLIT:
            return Go(region.ends[0], spent)
        return DeadEnd(f"The workflow has no way on from {graph.node(at).label} after {outcome.value or plain}.")
    if edge.when == EACH_STEP and at in graph.regions:  # Each step has budgets of its own.
        spent = {key: each for key, each in spent.items() if key.split()[0] not in graph.regions[at].nodes}
    if edge.rework is None:
        return Go(edge.target, spent)
    before = spent.get(edge.key, [])
    if outcome.judged and outcome.judged in before and edge.target != at:
        reason = "The agent handed in the same work twice."
    elif len(before) >= edge.rework:
        reason = f"It has been tried again {counted(edge.rework, 'time')}, the limit." if edge.rework else ""
    else:
        return Go(edge.target, {**spent, edge.key: [*before, outcome.judged]})
    way_out = graph.edge(at, EXHAUSTED)
    return Go(way_out.target, spent) if way_out else Exhausted(edge.target, reason)


def is_skipped(node: Node, groups: Collection[str], fast: bool) -> bool:
    if node.group and node.group not in groups:
        return True
    return fast and bool(node.group or node.options.get("advisory")) and not kind_of(node).asks


def past_skipped(graph: Graph, at: str, skips: Callable[[Node], bool]) -> list[str]:
    """The nodes from `at` to the first that is not skipped."""
    way = [at]
    while skips(node := graph.node(way[-1])) and (edge := graph.way_past(node)):
        way.append(edge.target)
    return way
