"""Choosing the next node. It only routes: it runs nothing and stores nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from fusion.text import counted
from fusion.workflow.graph import Graph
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
    plain = "success" if outcome.success else "failure"
    edge = (graph.edge(at, f"outcome:{outcome.value}") if outcome.value else None) or graph.edge(at, plain)
    if not edge:
        return DeadEnd(f"The workflow has no way on from {graph.node(at).label} after {outcome.value or plain}.")
    if edge.rework is None:
        return Go(edge.target, spent)
    before = spent.get(edge.key, [])
    if outcome.judged and outcome.judged in before:
        reason = "The agent handed in the same work twice."
    elif len(before) >= edge.rework:
        reason = f"It has been tried again {counted(edge.rework, 'time')}, the limit." if edge.rework else ""
    else:
        return Go(edge.target, {**spent, edge.key: [*before, outcome.judged]})
    way_out = graph.edge(at, "outcome:exhausted")
    return Go(way_out.target, spent) if way_out else Exhausted(edge.target, reason)
