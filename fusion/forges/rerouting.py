"""Making any workflow land through a pull request. No side effects."""

from dataclasses import replace
from functools import lru_cache
from itertools import count

from fusion.errors import BadInput
from fusion.workflow.graph import Edge, Graph, Node
from fusion.workflow.validation import problems

ROUNDS = 5

_STEPS = {"pr-create": "Testing and pushing", "pr-respond": "Reading the pull request", "pr-merge": "Merging"}
_MESSAGE, _MOVED = "outcome:new-message", "outcome:target-moved"


@lru_cache(64)
def checked(graph: Graph) -> Graph:
    if (rerouted := reroute(graph)) is not graph and (found := problems(rerouted)):
        raise BadInput(f"The workflow {graph.name} cannot land through a pull request. {found[0]}", "BAD_WORKFLOW")
    return rerouted


def reroute(graph: Graph) -> Graph:
    """It keeps its id, on which the approval of its commands depends."""
    for land in [node for node in graph.nodes if node.kind == "land"]:
        graph = _in_place_of(land, graph)
    return graph


def _in_place_of(land: Node, graph: Graph) -> Graph:
    steps = [Node(_free_id(graph, kind), kind, label, land.column) for kind, label in _STEPS.items()]
    create, respond, merge = (each.id for each in steps)
    gone = {land.id, *(node.id for node in graph.nodes if _is_gate_of(land, node, graph))}
    edges = [replace(edge, target=create) if edge.target in gone else edge for edge in graph.edges]
    own = {edge.when: edge for edge in edges if edge.source == land.id and edge.when != _MOVED}

    def inherited(when: str, *sources: str) -> list[Edge]:
        edge = own.pop(when, None)
        return [replace(edge, source=each) for each in sources] if edge else []

    builder = _builder(land, graph, gone)
    if builder:
        own.setdefault("failure", Edge(land.id, "failure", builder, ROUNDS))
        own.setdefault(_MESSAGE, Edge(land.id, _MESSAGE, builder, 10))
    added = [
        Edge(create, "success", respond),
        Edge(create, _MOVED, create, 10),
        Edge(create, "outcome:merged", merge),
        Edge(create, "outcome:needless", own["success"].target),
        *inherited("failure", create),
        Edge(respond, "success", merge),
        Edge(respond, "outcome:outdated", create, 20),
        *([Edge(respond, "failure", builder, ROUNDS)] if builder else []),
        *inherited("success", merge),
        Edge(merge, "outcome:not-ready", respond, 20),
        Edge(merge, "outcome:outdated", create, 10),
        Edge(merge, _MOVED, merge, 10),
        *inherited(_MESSAGE, respond, merge),
        *(Edge(each.id, "outcome:closed", create, 0) for each in steps),
        *(edge for when in list(own) for edge in inherited(when, create, respond, merge)),
    ]
    nodes = (each for node in graph.nodes for each in (steps if node == land else [node]))
    return replace(
        graph,
        columns=tuple(replace(each, entry=create) if each.entry in gone else each for each in graph.columns),
        nodes=tuple(node for node in nodes if node.id not in gone),
        edges=(*(edge for edge in edges if edge.source not in gone), *added),
    )


def _is_gate_of(land: Node, node: Node, graph: Graph) -> bool:
    """The pull request does that gate's waiting. One that guards anything more stays."""
    ways_on = [edge for edge in graph.edges if edge.source == node.id]
    return (node.kind, node.column, ways_on) == ("merge-gate", land.column, [Edge(node.id, "success", land.id)])


def _builder(land: Node, graph: Graph, gone: set[str]) -> str | None:
    """Where a revision starts: where a failed landing is mended, or else where the work was last built."""
    mending = [edge.target] if (edge := graph.edge(land.id, "failure")) and edge.target not in gone else []
    building = [node.id for node in graph.nodes if node.kind == "execute" and not graph.region_around(node.id)]
    return next((each for each in (*mending, *reversed(building)) if land.id in graph.reached([each])), None)


def _free_id(graph: Graph, kind: str) -> str:
    names = (f"{kind}-{number}" if number > 1 else kind for number in count(1))
    return next(name for name in names if all(node.id != name for node in graph.nodes))
