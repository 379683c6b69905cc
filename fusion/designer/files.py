"""A workflow as a file. Reading checks its form. Whether it can run is for `validation` to say."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Container
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import chain, count
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fusion.designer import controls, syntax
from fusion.designer.syntax import bad
from fusion.inputs import explain
from fusion.text import one_line
from fusion.workflow.graph import Column, Edge, Graph, Group, Node, TaskField
from fusion.workflow.library import CUSTOM

LARGEST_GRAPH = 1_000_000
LONGEST_ID = 40

_FIELDS = {each.name for part in (Graph, Column, Node, Edge, Group, TaskField) for each in fields(part)}
_ONLY_SHOWN = ("version", "readOnly", "unapprovedCommands")  # So that what the API gives can be sent back.


def read(content: bytes | str) -> Graph:
    """Its id is always one of the user's own. Lacking one, it follows from the name."""
    data = syntax.parse(content)
    if not isinstance(data, dict):
        raise bad("It holds no workflow, which has name, columns, nodes and edges. Export one to see the form.")
    data = _filled(data, *_ONLY_SHOWN)
    for part, items in data.items():
        if isinstance(items, list):
            data[part] = [_item(each) if isinstance(each, dict) else each for each in items]
    given = str(data.get("id") or data.get("name", ""))
    data["id"] = CUSTOM + slug(given.partition(":")[2] if "id" in data and ":" in given else given, "workflow")
    return checked(data)


def checked(data: dict[str, Any]) -> Graph:
    try:
        graph = _adapter().validate_python(data)
    except ValidationError as error:
        raise bad(_explained(error, data)) from None
    if len(text := stored(graph)) > LARGEST_GRAPH:
        raise bad(f"A workflow can hold {LARGEST_GRAPH:,} characters as JSON. Move long prompts into skills.")
    return Graph.from_data(json.loads(text))


def write(graph: Graph) -> str:
    data = _without_defaults(graph)
    order = ("id", "name", "description", "groups", "fields", "columns", "nodes", "edges")
    return syntax.write({name: data[name] for name in order if name in data})


def stored(graph: Graph) -> str:
    return json.dumps(graph, default=_members)


def as_data(graph: Graph) -> dict[str, Any]:
    data: dict[str, Any] = json.loads(stored(graph))
    return data


def version(part: Any) -> str:
    """Of a graph or any part of one. It changes whenever the part does."""
    return hashlib.sha256(json.dumps(part, default=_members, sort_keys=True).encode()).hexdigest()[:12]


def slug(words: str, otherwise: str) -> str:
    plain = unicodedata.normalize("NFKD", words[:500]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:LONGEST_ID].rstrip("-") or otherwise


def unused(wanted: str, taken: Container[str], prefix: str = "") -> str:
    numbered = (f"{wanted[: LONGEST_ID - 5].rstrip('-')}-{number}" for number in count(2))
    return next(prefix + each for each in chain([wanted], numbered) if prefix + each not in taken)


def _members(part: Any) -> dict[str, Any]:
    return {each.name: getattr(part, each.name) for each in fields(part)}


def _without_defaults(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_without_defaults(each) for each in value]
    if not is_dataclass(value):
        return json.loads(json.dumps(value))
    given = ((each, getattr(value, each.name)) for each in fields(value))
    return {each.name: _without_defaults(own) for each, own in given if own not in (each.default, {})}


def _filled(given: dict[str, Any], *unwanted: str) -> syntax.Placed:
    """A field with no value is as good as none. Any other such key is a mistake, as in `{label: Plan, build}`."""
    empty = {key for key, each in given.items() if key in _FIELDS and _is_null(each)}
    kept = syntax.Placed({key: each for key, each in given.items() if key not in {*empty, *unwanted}})
    kept.line = getattr(given, "line", 0)
    return kept


def _is_null(value: Any) -> bool:
    return not isinstance(value, dict | list) and syntax.as_json(value) is None


def _item(given: dict[str, Any]) -> dict[str, Any]:
    item = _filled(given)
    if isinstance(options := item.get("options"), dict):
        known = controls.of_kind(str(item.get("kind")))
        fitted = {
            name: known[name].fit(each) if name in known else syntax.as_json(each) for name, each in options.items()
        }
        never_null = {name for name, each in known.items() if each.required or each.default is not None}
        item["options"] = {name: each for name, each in fitted.items() if each is not None or name not in never_null}
    return item


@cache
def _adapter() -> TypeAdapter[Graph]:
    return TypeAdapter(Graph)


def _explained(error: ValidationError, data: dict[str, Any]) -> str:
    """`nodes.3.label` becomes the line and the node."""

    def place(found: re.Match[str]) -> str:
        items = data.get(found[1])
        item = items[int(found[2])] if isinstance(items, list) and int(found[2]) < len(items) else None
        known = item if isinstance(item, dict) else {}
        name = one_line(" ".join(str(known[key]) for key in ("id", "source", "when") if key in known), 60)
        where = f"{found[1].removesuffix('s')} {name or f'number {int(found[2]) + 1}'}"
        line = getattr(item, "line", 0)
        return (f"Line {line}, {where}" if line else where[0].upper() + where[1:]) + (": " if found[3] else "")

    plain = re.sub(r" (\S+): Tuple should have at least 1 item after validation, not 0\.", "", explain(error))
    plain = re.sub(r"(a dictionary) or an instance of \w+|(a) valid tuple", lambda it: it[1] or "a list", plain)
    plain = plain.replace("Tuple should", "The list should").replace(" after validation", "")
    return re.sub(r"(?<![^ ])(columns|nodes|edges|groups|fields)\.(\d+)(\.)?", place, plain)
