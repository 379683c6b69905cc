"""What a task says within its workflow: which groups it has, and the values of the typed fields."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from fusion.errors import BadInput
from fusion.text import listed, one_line, printable
from fusion.workflow.graph import FieldType, Graph, TaskField

LONGEST_TEXT = 2000

Value = str | int | float | bool


def groups(graph: Graph, wanted: Sequence[str] | None) -> list[str]:
    if wanted is None:
        return [group.id for group in graph.groups if group.default]
    known = [group.id for group in graph.groups]
    if unknown := [each for each in wanted if each not in known]:
        raise BadInput(f"{graph.name} has no group {one_line(unknown[0], 40)}. {_there_are(known)}", "UNKNOWN_GROUP")
    return [each for each in known if each in wanted]


def fields(graph: Graph, given: Mapping[str, Value | None], before: Mapping[str, Value] = {}) -> dict[str, Value]:
    """Text is read as the field's type, as forms and the command line send it. Nothing or blank takes a value away."""
    known = [each.id for each in graph.fields]
    if unknown := [each for each in given if each not in known]:
        raise BadInput(f"{graph.name} has no field {one_line(unknown[0], 40)}. {_there_are(known)}", "UNKNOWN_FIELD")
    values = {}
    for field in graph.fields:
        value = given.get(field.id, before.get(field.id))
        if text := "" if value is None else printable(str(value)).strip():
            values[field.id] = _read(field, text)
        elif field.required:
            raise BadInput(f"{graph.name} needs the field {field.id} ({field.label}).", "MISSING_FIELD")
    return values


def _read(field: TaskField, text: str) -> Value:
    read, wanted = _READERS[field.type]
    try:
        if len(text) <= LONGEST_TEXT:
            return read(field, text)
    except (ValueError, LookupError):
        pass
    raise BadInput(f"{field.label} must be {wanted or f'one of {listed(list(field.choices), 30)}'}.", "BAD_FIELD")


def _number(field: TaskField, text: str) -> Value:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return int(text) if text.lstrip("+-").isdigit() else number


def _url(field: TaskField, text: str) -> Value:
    if not re.fullmatch(r"https?://\S+", text):
        raise ValueError
    return text


def _there_are(names: list[str]) -> str:
    return f"It has {listed(names, 30)}." if names else "It has none."


_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_READERS: dict[FieldType, tuple[Callable[[TaskField, str], Value], str]] = {
    FieldType.TEXT: (lambda field, text: text, f"at most {LONGEST_TEXT:,} characters"),
    FieldType.NUMBER: (_number, "a number, such as 1200 or 0.5"),
    FieldType.BOOLEAN: (lambda field, text: _TRUTH[text.lower()], "yes or no"),
    FieldType.CHOICE: (lambda field, text: {each.casefold(): each for each in field.choices}[text.casefold()], ""),
    FieldType.DATE: (lambda field, text: date.fromisoformat(text).isoformat(), "a date, such as 2030-12-31"),
    FieldType.URL: (_url, "an address that starts with https:// or http://"),
}
