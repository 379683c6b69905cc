"""The way that a task, or a dry run, has gone through its graph."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fusion.store.events import Area, Event
from fusion.tasks import switching
from fusion.tasks.models import Task, family
from fusion.workflow.graph import END, EXHAUSTED, SPLIT, Edge, Graph
from fusion.workflow.outcomes import Outcome


@dataclass
class Trail:
    visits: Counter[str] = field(default_factory=Counter)
    taken: Counter[str] = field(default_factory=Counter)  # By the edge's key.
    skipped: set[str] = field(default_factory=set)
    spent: dict[str, int] = field(default_factory=dict)  # Of each rework budget, since it was last renewed.
    here: dict[str, str] = field(default_factory=dict)  # How things stand at each current node.

    def skip(self, graph: Graph, names: Sequence[str]) -> None:
        for name in names:
            region = graph.regions.get(name)
            self.skipped |= {name, *region.nodes, *region.ends} if region else {name}
            self.take(graph.way_past(graph.node(name)))

    def take(self, edge: Edge | None) -> None:
        if edge:
            self.taken[edge.key] += 1

    def note_spent(self, spent: Mapping[str, Sequence[str]]) -> None:
        self.spent |= {key: len(each) for key, each in spent.items()}


def matched(graph: Graph, at: str, outcome: Outcome) -> Edge | None:
    """Whatever is left of its budget."""
    by_value = graph.edge(at, f"outcome:{outcome.value}") if outcome.value else None
    return by_value or graph.edge(at, "success" if outcome.success else "failure")


def strands_at_work(task: Task) -> list[Task]:
    names = [] if task.entered_for else family(task)[1:]
    return [each for each in Task.select().where(Task.id.in_(names)).order_by(Task.number) if not each.is_put_away]


def of(task: Task, standings: Sequence[tuple[Task, str]]) -> Trail:
    """With the ways of its strands. `standings` has the status of each of them that is somewhere."""
    trail, subjects = Trail(), [task.id] if task.entered_for else family(task) or [task.id]
    moves = Event.select(Event.subject, Event.kind, Event.data).where(
        Event.subject.in_(subjects), Event.area == Area.DATABASE, Event.kind.startswith("task:")
    )
    for move in switching.moves(moves.order_by(Event.id)):
        _follow(trail, task.graph, move.kind, move.data, is_strand=task.is_strand or move.subject != task.id)
    for each, status in standings:
        trail.here[each.cursor] = status
        trail.note_spent(each.spent)
    return trail


def _follow(trail: Trail, graph: Graph, kind: str, move: Mapping[str, Any], *, is_strand: bool) -> None:
    skipped, at = move.get("skipped", []), move.get("node")
    first = (*skipped, move["to"])[0]
    trail.skip(graph, skipped)
    if not (is_strand and graph.node(move["to"]).kind == END):  # A strand rests there, once its region is over.
        trail.visits[move["to"]] += 1
    elif not skipped and at and (region := graph.region_around(at)):
        first = region.ends[0]
    if at and graph.node(at).kind != SPLIT:
        usual = matched(graph, at, Outcome(move["success"], value=move["value"]))
        ways = (usual, graph.edge(at, EXHAUSTED), graph.edge(at, "success"))
        trail.take(next((edge for edge in ways if edge and edge.target == first), None))
    elif is_strand and kind == "task:created":
        trail.take(next((edge for edge in graph.edges if edge.source in graph.regions and edge.target == first), None))
