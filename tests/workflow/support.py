from types import SimpleNamespace

from fusion.pipeline.visit import Visit
from fusion.store.settings import Settings
from fusion.workflow import approvals, library
from fusion.workflow.graph import Graph, Node
from tests.support.model import call

COLUMNS = [
    {"id": "doing", "name": "Doing", "role": "work"},
    {"id": "done", "name": "Done", "role": "done", "entry": "done"},
    {"id": "archived", "name": "Archived", "role": "archive"},
]


def visit(settings=None, *, options=None, context=None, **returns):
    """With fake primitives. Each returns what it is given here, and its calls are in `visit.do.calls`."""
    calls = []
    fakes = {name: lambda *given, name=name: calls.append((name, *given)) or returns[name] for name in returns}
    do = SimpleNamespace(feedback=lambda name, **_: name, calls=calls, **fakes)
    node = Node("it", "any", "It", "doing", options=options or {})
    return Visit(context or {}, settings or Settings(), do, library.load(), node)


def graph(nodes, *edges, **more):
    """`nodes` maps ids to a kind, or to a kind, options and more. An edge is "source when target [rework]"."""
    listed = []
    for name, each in nodes.items():
        kind, options, rest = (*([each] if isinstance(each, str) else each), {}, {})[:3]
        listed.append({"id": name, "kind": kind, "label": name.title(), "column": "doing", "options": options, **rest})
    listed.append({"id": "done", "kind": "end", "label": "Done", "column": "done"})
    columns = [{**COLUMNS[0], "entry": listed[0]["id"]}, *COLUMNS[1:]]
    data = {"id": "custom:own", "name": "Own", "columns": columns, "nodes": listed, "edges": list(map(_edge, edges))}
    return Graph.from_data(data | more)


def saved(own, *, approved=True):
    library.save(own)
    for node in own.nodes if approved else ():
        approvals.approve(own, node)
    return own.id


def result(text, choice=""):
    return call("submit_result", text=text, choice=choice)


def _edge(line):
    source, when, target, *rework = line.split()
    when = when if when in ("success", "failure") else f"outcome:{when}"
    return {"source": source, "when": when, "target": target, "rework": int(rework[0]) if rework else None}
