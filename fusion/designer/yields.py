"""The outcomes that a node can end with, as edges name them."""

from fusion.workflow.graph import EXHAUSTED, Graph, Node
from fusion.workflow.kinds import KINDS
from fusion.workflow.outcomes import Outcome

_VALUE = "outcome:"
_APPROVE = f"{_VALUE}APPROVE"
# A kind declares its values, but not which of them come with success.
_GOOD_VALUES = ("APPROVE", "warned", "race", "merged", "needless")


def short(when: str) -> str:
    return when if when.removeprefix(_VALUE) in ("success", "failure") else when.removeprefix(_VALUE)


def full(word: str) -> str:
    if word.lower() in ("success", "failure"):
        return word.lower()
    return word if word.startswith(_VALUE) else _VALUE + word


def declared(node: Node) -> list[str]:
    """Those of its kind that its options leave possible."""
    if choices := _choices(node):
        return [_VALUE + each for each in choices]
    own = list(KINDS[node.kind].yields) if node.kind in KINDS else []
    match node.kind:
        case "prompt" if not node.options.get("review"):
            return ["success"]
        case "loop" if not node.options.get("value"):
            return [f"{_VALUE}again"]
        case "gate" if node.options.get("advisory"):
            return ["success", f"{_VALUE}warned"]
        case "gate":
            return [each for each in own if each != f"{_VALUE}warned"][: None if node.options.get("prompt") else 2]
    return own


def possible(graph: Graph, node: Node) -> list[str]:
    """With the values that its edges name. The first is what it yields when all goes well."""
    named = [edge.when for edge in graph.edges if edge.source == node.id and edge.when != EXHAUSTED]
    found = list(dict.fromkeys([*declared(node), *(each for each in named if each.startswith(_VALUE))]))
    if _APPROVE in named:
        return [_APPROVE, *(each for each in found if each not in ("success", _APPROVE))]
    return found or ["success"]


def outcome(node: Node, when: str) -> Outcome:
    if not when.startswith(_VALUE):
        return Outcome(when == "success")
    value = when.removeprefix(_VALUE)
    is_scripts_own = node.kind == "code"
    return Outcome(is_scripts_own or value in (*_GOOD_VALUES, *_choices(node)), value=value)


def _choices(node: Node) -> list[str]:
    given = node.options.get("choices")
    return list(map(str, given)) if isinstance(given, list | tuple) else []
