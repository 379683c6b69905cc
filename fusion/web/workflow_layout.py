"""Where a workflow's nodes and edges go. It reads downwards, one node to a row, so that it fits a phone.

Columns are bands. The usual way runs straight down on the left, past what is indented: branches, steps and side
trips. Every other edge has a labelled line at the foot of its node, and leaves by a lane on the right. So no edge can
cross a node. The graph may be half finished.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from fusion.workflow.graph import Column, Edge, Graph, Node

MARGIN, WIDTH, INDENT, DEEPEST = 10, 250, 30, 3
HEAD, PORT, GAP, CAPTION = 46, 24, 22, 16
BAND_HEAD, BAND_FOOT, BETWEEN_BANDS = 30, 10, 4
TRUNK, FIRST_LANE, LANE, BEND = 15, 22, 13, 6
RIGHT = MARGIN + WIDTH
NARROWEST = 340

Point = tuple[int, int]


@dataclass
class Box:
    node: Node
    depth: int
    ports: list[Edge] = field(default_factory=list)
    y: int = 0

    @property
    def x(self) -> int:
        return MARGIN + INDENT * self.depth

    @property
    def width(self) -> int:
        return RIGHT - self.x

    @property
    def height(self) -> int:
        return HEAD + PORT * len(self.ports)


@dataclass(frozen=True)
class Band:
    column: Column | None  # None holds the nodes whose column does not exist.
    y: int
    height: int


@dataclass(frozen=True)
class Arrow:
    edge: Edge
    points: tuple[Point, ...]
    port: Box | None = None
    caption: Point | None = None

    @property
    def path(self) -> str:
        """With rounded corners. It begins at the arrow's head, so that the dashes of a shared lane coincide."""
        points = self.points[::-1]
        parts = ["M{} {}".format(*points[0])]
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            parts.append("L{} {}Q{} {} {} {}".format(*_near(corner, before), *corner, *_near(corner, after)))
        return "".join(parts) + "L{} {}".format(*points[-1])


@dataclass(frozen=True)
class Layout:
    bands: Sequence[Band]
    boxes: dict[str, Box]
    arrows: Sequence[Arrow]
    width: int
    height: int

    @cached_property
    def leaving(self) -> dict[str, list[Arrow]]:
        """From top to bottom, which is the order of the Tab key."""
        found = defaultdict(list)
        for arrow in sorted(self.arrows, key=lambda each: each.points[0][1]):
            found[arrow.edge.source].append(arrow)
        return found


@lru_cache(32)
def arrange(graph: Graph) -> Layout:
    nodes = {node.id: node for node in graph.nodes}
    edges = list({each.key: each for each in graph.edges if {each.source, each.target} <= nodes.keys()}.values())
    columns: dict[str | None, Column | None] = {column.id: column for column in graph.columns}
    rows: dict[str | None, list[Box]] = defaultdict(list)
    depths = _depths(graph, edges)
    for name in _order(graph, edges):
        rows[nodes[name].column if nodes[name].column in columns else None].append(Box(nodes[name], depths[name]))
    columns |= {None: None} if None in rows else {}
    boxes = {box.node.id: box for name in columns for box in rows[name]}
    direct = _direct(list(boxes.values()), edges)
    for edge in (each for each in edges if each not in direct):
        boxes[edge.source].ports.append(edge)
    captioned = {edge.target for edge in direct if edge.when != "success"}
    bands, y = [], 0
    for key, column in columns.items():
        top, y = y, y + BAND_HEAD
        for index, box in enumerate(rows[key]):
            box.y = y + GAP * bool(index) + CAPTION * (box.node.id in captioned)
            y = box.y + box.height
        y += BAND_FOOT * bool(rows[key])
        bands.append(Band(column, top, y - top))
        y += BETWEEN_BANDS
    arrows = [*(_straight(edge, boxes[edge.source], boxes[edge.target]) for edge in direct), *_in_lanes(boxes)]
    widest = max((x for arrow in arrows for x, _ in arrow.points), default=0)
    return Layout(bands, boxes, arrows, max(widest + MARGIN, NARROWEST), y - BETWEEN_BANDS)


def _order(graph: Graph, edges: list[Edge]) -> list[str]:
    """Each node comes before those that it leads on to. Its side trips come straight after it, and then its success."""
    onward, following = set(graph.onward_edges), defaultdict(list)
    for edge in sorted((each for each in reversed(edges) if each in onward), key=lambda each: each.when != "success"):
        following[edge.source].append(edge.target)
    order: list[str] = []
    seen: set[str] = set()

    def finished(name: str) -> list[str]:
        if name in seen:
            return []
        seen.add(name)
        return [*(each for then in following[name] for each in finished(then)), name]

    names = dict.fromkeys(node.id for node in graph.nodes)
    for start in (*(column.entry for column in graph.columns if column.entry in names), *names):
        if found := finished(str(start))[::-1]:
            column = graph.node(found[0]).column
            ahead = [then for then in following[found[-1]] if then in order and graph.node(then).column == column]
            behind = [each.source for each in edges if each.target == found[0] and each.source in order]
            place = order.index(ahead[0]) if ahead else order.index(behind[0]) + 1 if behind else len(order)
            order[place:place] = found
    return order


def _depths(graph: Graph, edges: list[Edge]) -> dict[str, int]:
    usual, at = set(), graph.columns[0].entry
    while at and at not in usual:
        usual.add(at)
        own = [each for each in edges if each.source == at and each.rework is None]
        ends = graph.regions[at].ends if at in graph.regions and graph.regions[at].ends != (at,) else ()
        at = next(iter([*ends, *(each.target for each in own if each.when == "success"), *(e.target for e in own)]), "")
    closed = [region for region in graph.regions.values() if len(region.ends) == 1]
    inside = {node.id: sum(node.id in region.nodes for region in closed) for node in graph.nodes}
    return {name: min(max(depth, name not in usual), DEEPEST) for name, depth in inside.items()}


def _direct(boxes: list[Box], edges: list[Edge]) -> list[Edge]:
    """Those with a free way down the left: one from a node to its own depth or less, and one into each deeper node."""
    row = {box.node.id: index for index, box in enumerate(boxes)}
    found: dict[tuple[str, str], Edge] = {}
    for edge in sorted(edges, key=lambda each: each.when != "success"):
        first, last = row[edge.source], row[edge.target]
        depth = boxes[first].depth
        is_free = first < last and edge.rework is None and all(each.depth > depth for each in boxes[first + 1 : last])
        is_side_way = boxes[last].depth > depth
        captions = (each.target for each in found.values() if each.when != "success")
        if is_free and (edge.when == "success" or edge.target not in captions):
            found.setdefault(("into", edge.target) if is_side_way else ("from", edge.source), edge)
    return list(found.values())


def _straight(edge: Edge, source: Box, target: Box) -> Arrow:
    x, top = source.x + TRUNK, source.y + source.height
    if target.depth > source.depth:
        points: tuple[Point, ...] = ((x, top), (x, target.y + HEAD // 2), (target.x, target.y + HEAD // 2))
    else:
        points = ((x, top), (x, target.y))
    caption = (max(x, target.x + TRUNK) + 10, target.y - 7) if edge.when != "success" else None
    return Arrow(edge, points, caption=caption)


def _in_lanes(boxes: dict[str, Box]) -> Iterator[Arrow]:
    """Edges of one sort into one node share a lane. Short lanes go nearest, which spares crossings."""
    bundles: dict[tuple[int, bool], list[tuple[Edge, Box, int]]] = defaultdict(list)
    for box in boxes.values():
        for index, edge in enumerate(box.ports):
            y, target = box.y + HEAD + PORT * index + PORT // 2, boxes[edge.target]
            is_rework = edge.rework is not None
            arrival = target.y + ((10 if not is_rework else 18) if y < target.y else (34 if is_rework else 26))
            bundles[arrival, is_rework].append((edge, box, y))
    spans = {key: (min(ys := [key[0], *(y for _, _, y in each)]), max(ys)) for key, each in bundles.items()}
    taken: list[tuple[int, int, int]] = []
    for key, (top, bottom) in sorted(spans.items(), key=lambda each: each[1][1] - each[1][0]):
        busy = {lane for lane, start, end in taken if start <= bottom and top <= end}
        lane = min(set(range(len(busy) + 1)) - busy)
        taken.append((lane, top, bottom))
        x = RIGHT + FIRST_LANE + LANE * lane
        for edge, box, y in bundles[key]:
            yield Arrow(edge, ((RIGHT, y), (x, y), (x, key[0]), (RIGHT, key[0])), port=box)


def _near(corner: Point, towards: Point) -> Point:
    (x, y), (other_x, other_y) = corner, towards
    return x + max(-BEND, min(BEND, other_x - x)), y + max(-BEND, min(BEND, other_y - y))
