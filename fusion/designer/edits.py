"""Changing one part of a draft. Each edit says what it saw of that part, so two tabs clash only over the same one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fusion.designer import commands, controls, drafts, files, forms, yields
from fusion.designer.forms import OPTION, Part
from fusion.errors import BadInput, WrongState
from fusion.text import listed, one_line
from fusion.workflow.graph import EACH_STEP, END, FOREACH, JOIN, SPLIT, Edge, Graph, Node, Role

Data = dict[str, Any]

# Where a part's id is named: the list, and the key in each of its items.
_NAMED_IN = {
    "node": (("edges", "source"), ("edges", "target"), ("columns", "entry")),
    "column": (("nodes", "column"),),
    "group": (("nodes", "group"),),
}


def version(item: Part) -> str:
    return files.version([item.name, item.description] if isinstance(item, Graph) else item)


def change(workflow_id: str, part: str, key: str, seen: str, given: Mapping[str, str]) -> Part:
    with drafts.editing(workflow_id) as draft:
        old, data, index = _taken_up(draft.graph, part, key, seen)
        item = data if part == "workflow" else data[f"{part}s"][index]
        _fill(item, forms.answered(draft.graph, part, old, given))
        if isinstance(old, Node) and item.get("kind", old.kind) != old.kind:
            known = controls.of_kind(item["kind"])
            item["options"] = {name: each for name, each in item["options"].items() if name in known}
        if "id" in item and part != "workflow" and item["id"] != key:
            _rename(data, part, key, item["id"])
        if isinstance(old, Node) and item.get("column") != old.column:
            _mend_entries(data, {old.column, item.get("column", "")})
        graph = files.checked(data)
        new = forms.items(graph, part)[index]
        if forms.key_of(new) != forms.key_of(old):
            _require_free(draft.graph, part, forms.key_of(new))
        typed = commands.written(old, new) if isinstance(old, Node) and isinstance(new, Node) else ()
        drafts.push(draft, graph, typed)
    return new


def add(workflow_id: str, part: str, given: Mapping[str, str]) -> Part:
    with drafts.editing(workflow_id) as draft:
        data, item = files.as_data(draft.graph), Data()
        if part == "node":
            index = _add_node(draft.graph, data, given)
        else:
            _fill(item, forms.answered(draft.graph, part, None, given))
            if part != "edge":
                item["id"] = _free_id(data, part, item.get("name") or item.get("label", ""))
            index = _place(draft.graph, item) if part == "column" else len(data[f"{part}s"])
            data[f"{part}s"].insert(index, item)
        graph = files.checked(data)
        new = forms.items(graph, part)[index]
        _require_free(draft.graph, part, forms.key_of(new))
        drafts.push(draft, graph)
    return new


def remove(workflow_id: str, part: str, key: str, seen: str) -> None:
    with drafts.editing(workflow_id) as draft:
        old, data, index = _taken_up(draft.graph, part, key, seen)
        del data[f"{part}s"][index]
        if all(forms.key_of(each) != key for each in forms.items(draft.graph, part)[:index]):
            if part == "column" and (inside := [each.label for each in draft.graph.nodes if each.column == key]):
                raise WrongState(f"That column holds {listed(inside)}. Move or remove its nodes first.", "NOT_EMPTY")
            if part == "group":
                _rename(data, part, key, "")
            if isinstance(old, Node):
                _close_gap(draft.graph, data, old)
        drafts.push(draft, files.checked(data))


def shift(workflow_id: str, part: str, key: str, seen: str, by: int) -> None:
    with drafts.editing(workflow_id) as draft:
        _, data, index = _taken_up(draft.graph, part, key, seen)
        data[f"{part}s"].insert(max(index + by, 0), data[f"{part}s"].pop(index))
        drafts.push(draft, files.checked(data))


def rewrite(workflow_id: str, seen: str, text: str) -> None:
    """The whole graph, whatever id the text gives. Its commands may have been pasted, so they do not count as typed."""
    graph = files.read(text)
    with drafts.editing(workflow_id, seen) as draft:
        drafts.push(draft, replace(graph, id=draft.id))


def _taken_up(graph: Graph, part: str, key: str, seen: str) -> tuple[Part, Data, int]:
    item = forms.find(graph, part, key)
    if not item or version(item) != seen:
        raise drafts.overtaken(f"This {part}")
    index = max(index for index, each in enumerate(forms.items(graph, part)) if each is item)
    return item, files.as_data(graph), index


def _fill(item: Data, changes: Mapping[str, Any]) -> None:
    for name, value in changes.items():
        holder = item["options"] if name.startswith(OPTION) else item
        if value is None:
            holder.pop(name.removeprefix(OPTION), None)
        else:
            holder[name.removeprefix(OPTION)] = value


def _require_free(graph: Graph, part: str, key: str) -> None:
    if forms.find(graph, part, key):
        raise BadInput(f"The {part} {one_line(key)} exists already. Change that one, or choose another.", "TAKEN")


def _free_id(data: Data, part: str, words: str) -> str:
    return files.unused(files.slug(str(words), part), {each["id"] for each in data[f"{part}s"]})


def _rename(data: Data, part: str, old: str, new: str) -> None:
    if any(each.get("id") == old for each in data[f"{part}s"]):  # Its twin keeps the name, and what names it.
        return
    for items, key in _NAMED_IN.get(part, ()):
        for item in (each for each in data[items] if each.get(key) == old):
            item[key] = new
    for node in data["nodes"] if part in ("node", "field") else ():
        if node.get("kind") in ("gate", "loop") and node["options"].get("value") == old:
            node["options"]["value"] = new


def _place(graph: Graph, column: Data) -> int:
    """After the columns whose roles come no later than its own."""
    order = [role.value for role in Role]
    own = order.index(column["role"]) if column.get("role") in order else 0
    return sum(order.index(each.role) <= own for each in graph.columns)


def _add_node(graph: Graph, data: Data, given: Mapping[str, str]) -> int:
    """On the edge that `after` names, which it makes if there is none. A split comes with its join."""
    kind, (source, _, when) = given.get("kind", ""), given.get("after", "").partition(" ")
    before = forms.find(graph, "node", source)
    if source and not isinstance(before, Node):
        raise drafts.overtaken("This workflow")
    done = next((each.id for each in graph.columns if each.role is Role.DONE), "")
    beside = before.column if isinstance(before, Node) else graph.columns[0].id
    column = given.get("column") or (done if kind == END else beside)
    label = given.get("label", "").strip() or kind.replace("-", " ").capitalize()
    first = last = _free_id(data, "node", label)
    data["nodes"].append({"id": first, "kind": kind, "label": label, "column": column})
    if kind == SPLIT:
        last = _free_id(data, "node", _join_of(first))
        data["nodes"].append({"id": last, "kind": JOIN, "label": "Join", "column": column})
    if isinstance(before, Node):
        when = when or yields.full(files.unused(first, {yields.short(each.when) for each in graph.edges}))
        if old := graph.edge(source, when):
            data["edges"][graph.edges.index(old)]["target"] = first
        else:
            data["edges"].append({"source": source, "when": when, "target": first})
        if kind != END and (onward := old.target if old else _way_back(graph, before, when)):
            data["edges"].append({"source": last, "when": "success", "target": onward})
    _mend_entries(data, {column})
    return len(graph.nodes)


def _join_of(split: str) -> str:
    return f"{split[:30].rstrip('-')}-join"


def _way_back(graph: Graph, opener: Node, when: str) -> str:
    """Where a new branch, or a new body, ends."""
    if opener.kind == SPLIT:
        own = (each.id for each in graph.nodes if each.kind == JOIN and each.id == _join_of(opener.id))
        return next(iter([*graph.regions[opener.id].ends, *own]), "")
    return opener.id if (opener.kind, when) == (FOREACH, EACH_STEP) else ""


def _close_gap(graph: Graph, data: Data, gone: Node) -> None:
    """What led to it leads to where it went on success."""
    onward = graph.edge(gone.id, "success")
    heir = onward.target if onward and onward.rework is None and onward.target != gone.id else ""

    def is_kept(edge: Edge) -> bool:
        if edge.target != gone.id:
            return edge.source != gone.id
        is_idle = heir == edge.source and edge.rework is None
        is_empty_branch = any(edge.source == name and heir in each.ends for name, each in graph.regions.items())
        return bool(heir) and edge.source != gone.id and not is_idle and not is_empty_branch

    data["edges"] = [each for each, edge in zip(data["edges"], graph.edges, strict=True) if is_kept(edge)]
    for items, key in _NAMED_IN["node"]:
        for item in (each for each in data[items] if each[key] == gone.id):
            item[key] = heir
    _mend_entries(data, {gone.column})


def _mend_entries(data: Data, changed: set[str]) -> None:
    for column in (each for each in data["columns"] if each["id"] in changed):
        own = [node.get("id") for node in data["nodes"] if node.get("column") == column["id"]]
        if column["entry"] not in own:
            column["entry"] = own[0] if own and column["role"] != Role.ARCHIVE else None
