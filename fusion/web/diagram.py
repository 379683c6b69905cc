"""Where the boxes and arrows of a graph without cycles go, so that every arrow points right and crosses no box."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

WIDTH, HEIGHT = 216, 66
ACROSS, DOWN, BETWEEN_GROUPS = 52, 12, 30

Edge = tuple[str, str]


@dataclass
class Diagram:
    boxes: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each one's top left corner."""
    arrows: dict[Edge, str] = field(default_factory=dict)
    """As SVG paths."""
    width: float = 0
    height: float = 0
    box: tuple[int, int] = (WIDTH, HEIGHT)


def arrange(nodes: Sequence[str], edges: Sequence[Edge]) -> Diagram:
    """Groups that no edge joins stand one below the other, in the order of their first nodes."""
    diagram = Diagram()
    for group in _groups(nodes, edges):
        members = set(group)
        _add(diagram, group, [edge for edge in edges if edge[0] in members])
    return diagram


def _groups(nodes: Sequence[str], edges: Sequence[Edge]) -> list[list[str]]:
    leader = {node: node for node in nodes}
    for first, then in edges:
        if (old := leader[then]) != (new := leader[first]):
            leader = {node: new if each == old else each for node, each in leader.items()}
    groups = defaultdict(list)
    for node in nodes:
        groups[leader[node]].append(node)
    return list(groups.values())


def _add(diagram: Diagram, nodes: list[str], edges: list[Edge]) -> None:
    layer: dict[Hashable, int] = dict(_layers(nodes, edges).items())
    ways: dict[Edge, list[Hashable]] = {}
    for first, then in edges:  # In each layer that it passes, an arrow gets a lane, which it shares with its siblings.
        lanes = {(first, at): at for at in range(layer[first] + 1, layer[then])}
        layer |= lanes.items()
        ways[first, then] = [first, *lanes, then]
    middle = _middles(layer, [step for way in ways.values() for step in pairwise(way)])
    top = diagram.height + (BETWEEN_GROUPS if diagram.boxes else 0) - min(middle[each] - _half(each) for each in layer)
    place = {each: (layer[each] * (WIDTH + ACROSS), round(top + middle[each])) for each in layer}
    diagram.boxes |= {node: (place[node][0], place[node][1] - HEIGHT // 2) for node in nodes}
    diagram.arrows |= {edge: _path([place[each] for each in way]) for edge, way in ways.items()}
    diagram.width = max(diagram.width, *(x + WIDTH for x, _ in place.values()))
    diagram.height = max(y + _half(each) for each, (_, y) in place.items())


def _layers(nodes: list[str], edges: list[Edge]) -> dict[str, int]:
    before: dict[str, list[str]] = {node: [] for node in nodes}
    for first, then in edges:
        before[then].append(first)
    layer: dict[str, int] = {}
    for node in TopologicalSorter(before).static_order():
        layer[node] = max((layer[each] + 1 for each in before[node]), default=0)
    return {node: layer[node] for node in nodes}


def _middles(layer: dict[Hashable, int], steps: list[tuple[Hashable, Hashable]]) -> dict[Hashable, float]:
    """Each goes as near as it can to the mean height of its neighbours: those to its left, right, and left again."""
    columns, left, right = defaultdict(list), defaultdict(list), defaultdict(list)
    for each, at in layer.items():
        columns[at].append(each)
    for first, then in dict.fromkeys(steps):
        left[then].append(first)
        right[first].append(then)
    middle: dict[Hashable, float] = {}
    for neighbours in (left, right, left):
        for at in sorted(columns, reverse=neighbours is right):
            wish = {
                each: fmean([middle[other] for other in neighbours[each]] or [middle.get(each, 0)])
                for each in columns[at]
            }
            middle |= _stacked(wish)
    return middle


def _stacked(wish: dict[Hashable, float]) -> dict[Hashable, float]:
    """Pushed apart until none overlaps, and then moved back together to be centred on the wishes."""
    middle, free = {}, float("-inf")
    for each in sorted(wish, key=wish.__getitem__):
        middle[each] = max(wish[each], free + _half(each))
        free = middle[each] + _half(each) + DOWN
    drift = fmean(middle[each] - wish[each] for each in wish)
    return {each: at - drift for each, at in middle.items()}


def _half(each: Hashable) -> int:
    return HEIGHT // 2 if isinstance(each, str) else 1


def _path(places: list[tuple[int, int]]) -> str:
    bends = (f"C{x - ACROSS // 2} {before} {x - ACROSS // 2} {y} {x} {y}" for (_, before), (x, y) in pairwise(places))
    return f"M{places[0][0] + WIDTH} {places[0][1]}" + f"h{WIDTH}".join(bends)
