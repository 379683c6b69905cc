import random
from dataclasses import replace
from itertools import combinations, pairwise

from fusion.web import workflow_layout
from fusion.workflow import library
from tests.designer.support import forked
from tests.workflow.support import graph


def tangle(chance):
    """Half finished: with cycles, and names that lead nowhere."""
    names = [f"n{number}" for number in range(chance.randint(1, 25))]
    kinds, columns = ("test", "test", "test", "split", "join", "foreach"), ("doing", "doing", "doing", "done", "gone")
    nodes = {name: (chance.choice(kinds), {}, {"column": chance.choice(columns)}) for name in names}
    whens = ("success", "success", "failure", "step", "a")
    edges = (
        f"{chance.choice(names)} {chance.choice(whens)} {chance.choice([*names, 'lost'])} {chance.choice(['', '', 2])}"
        for _ in range(2 * len(names))
    )
    own = graph(nodes, *edges)
    return replace(own, nodes=(*own.nodes, own.nodes[0]))


def test_everything_is_drawn_in_its_band_and_no_edge_crosses_a_node(database):
    chance = random.Random(8)
    for own in (*library.every(), forked(), *(tangle(chance) for _ in range(80))):
        layout = workflow_layout.arrange(own)
        boxes = list(layout.boxes.values())

        assert layout.boxes.keys() == {node.id for node in own.nodes}
        drawable = {edge.key for edge in own.edges if edge.target in layout.boxes}
        assert sorted(arrow.edge.key for arrow in layout.arrows) == sorted(drawable)
        assert all(above.y + above.height < below.y for above, below in pairwise(boxes))
        for box in boxes:
            (band,) = (each for each in layout.bands if each.y < box.y and box.y + box.height < each.y + each.height)
            assert (band.column.id if band.column else "gone") == box.node.column
        for arrow in layout.arrows:
            assert touches(layout.boxes[arrow.edge.source], arrow.points[0])
            assert touches(layout.boxes[arrow.edge.target], arrow.points[-1])
            assert not any(crosses(box, *line) for line in pairwise(arrow.points) for box in boxes)
        for one, other in combinations((each for each in layout.arrows if each.port), 2):
            (x, a), (_, b), (other_x, c), (_, d) = *one.points[1:3], *other.points[1:3]
            is_apart = x != other_x or max(a, b) < min(c, d) or max(c, d) < min(a, b)
            assert is_apart or one.edge.target == other.edge.target


def touches(box, point):
    return box.x <= point[0] <= box.x + box.width and box.y <= point[1] <= box.y + box.height


def crosses(box, start, end):
    (left, right), (top, bottom) = map(sorted, zip(start, end, strict=True))
    return left < box.x + box.width and right > box.x and top < box.y + box.height and bottom > box.y
