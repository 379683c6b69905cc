"""YAML or JSON as dictionaries, lists and text. What a bare word means is left to whoever knows the field's type."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from fusion.errors import BadInput
from fusion.text import one_line

LARGEST_FILE = 3_000_000
DEEPEST = 20
MOST_VALUES = 50_000

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, **dict.fromkeys(("null", "Null", "NULL", "~", ""))}
_MENDS = {
    r"^```": "Remove the Markdown fence around it.",
    r"^ *(//|/\*)": "JSON has no comments, and those of YAML begin with #.",
    r"^ *\t": "Indent with plain spaces.",
    "\xa0": "Replace its no-break spaces with plain ones.",
    "": "Check the indent, and quote text that has a colon.",
}


class Bare(str):
    """Written without quotes: `no` is text as a label, and false as a switch."""


class Placed(dict[str, Any]):
    line = 0


def parse(content: bytes | str) -> Any:
    if len(content) > LARGEST_FILE:
        raise bad(f"It is larger than the limit of {LARGEST_FILE:,} bytes.")
    try:
        text = content if isinstance(content, str) else content.decode("utf-8-sig")
        try:  # YAML parsers refuse some JSON, such as the escapes of an emoji.
            data = json.loads(text, object_pairs_hook=_unique, parse_int=Bare, parse_float=Bare, parse_constant=Bare)
        except (ValueError, RecursionError):
            data = _Reader(text).document()
        _measure(data)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise bad(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except UnicodeEncodeError:
        raise bad("It holds half of a character, an escape from \\ud800 to \\udfff with no partner.") from None
    except yaml.MarkedYAMLError as error:
        raise bad(_explained(error, text)) from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise bad(f"Line {line} has a control character. Remove it, and save the file as UTF-8.") from None
    return data


def as_json(value: Any) -> Any:
    """With each bare word read as JSON would read it."""
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list):
        return [as_json(each) for each in value]
    if not isinstance(value, Bare):
        return value
    if _NUMBER.fullmatch(value) and math.isfinite(number := json.loads(value)):
        return number
    return _WORDS.get(value, str(value))


def write(data: Any) -> str:
    return yaml.dump(data, Dumper=_Writer, sort_keys=False, allow_unicode=True, width=1 << 20)


def bad(text: str) -> BadInput:
    return BadInput(text, "BAD_WORKFLOW")


class _Reader:
    """Over the parser's events, since the library's loader has no limits, and keeps the last of two equal keys."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._anchors: dict[str, Any] = {}
        self._count = 0

    def document(self) -> Any:
        starts = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        data = self._value(first, 0) if (first := next(starts, None)) else None
        if more := next((each for each in starts if getattr(each, "value", None) != ""), None):
            raise _at(more, "a second document begins. Keep one workflow in a file.")
        return data

    def _value(self, event: Any, depth: int) -> Any:
        self._count += 1
        _check(self._count, depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _at(event, f"*{one_line(str(event.anchor), 40)} names no earlier anchor. Put text in quotes.")
            return self._anchors[event.anchor]
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _at(event, "YAML reads a word that starts with ! as a tag. Put the text in quotes.")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else Bare(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(each, depth + 1) for each in self._within()]
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, start: Any, depth: int) -> Placed:
        own, inherited = Placed(), []
        own.line = start.start_mark.line + 1
        for event in self._within():
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            if not isinstance(key, str):
                raise _at(event, "a key must be a word. Put text that has braces in quotes.")
            if key in own:
                raise _at(event, f"the key {one_line(key, 40)} appears twice. Keep one.")
            if isinstance(key, Bare) and key == "<<":
                inherited += value if isinstance(value, list) else [value]
            else:
                own[str(key)] = value
        for other in inherited:
            if not isinstance(other, dict):
                raise _at(start, "<< takes an alias of a mapping.")
            self._count += len(other)
            _check(self._count, depth)
            own.update({key: value for key, value in other.items() if key not in own})
        return own

    def _within(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _measure(data: Any) -> None:
    """With every alias followed."""
    count, size, waiting = 0, 0, [(data, 0)]
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, dict | list):
            inside = [*value, *value.values()] if isinstance(value, dict) else value
            _check(count := count + len(inside), depth)
            waiting += ((each, depth + 1) for each in inside)
        elif isinstance(value, str) and (size := size + len(value.encode())) > LARGEST_FILE:
            raise bad(f"With its aliases written out, it is larger than the limit of {LARGEST_FILE:,} bytes.")


def _check(count: int, depth: int) -> None:
    if depth > DEEPEST:
        raise bad(f"It is nested more than {DEEPEST} deep, which is the limit.")
    if count > MOST_VALUES:
        raise bad(f"It holds more than {MOST_VALUES:,} values, which is the limit. An alias counts each time.")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            where = f" in {one_line(found['id'], 40)}" if isinstance(found.get("id"), str) else ""
            raise bad(f"The key {one_line(key, 40)} appears twice{where}. Keep one.".encode(errors="replace").decode())
        found[key] = value
    return found


def _at(event: Any, text: str) -> BadInput:
    return bad(f"Line {event.start_mark.line + 1}: {text}")


def _explained(error: yaml.MarkedYAMLError, text: str) -> str:
    mark, began = error.problem_mark, error.context_mark
    assert mark, "the parser marks every problem"
    near = "\n".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    context = f", {error.context} from line {began.line + 1}" if began and began.line != mark.line else ""
    mend = next(mend for sign, mend in _MENDS.items() if re.search(sign, near, re.MULTILINE))
    return f"Line {mark.line + 1}, column {mark.column + 1} is not YAML: {error.problem}{context}. {mend}"


class _Writer(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def text(self, value: str) -> yaml.Node:
        style = "|" if "\n" in value else None
        if not value.replace("\n", "").isprintable() or as_json(Bare(value)) != value:
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", value, style)

    def mapping(self, value: dict[str, Any]) -> yaml.Node:
        """A short item of plain values takes one line."""
        is_flat = not any(isinstance(each, dict | list) or "\n" in str(each) for each in value.values())
        return self.represent_mapping("tag:yaml.org,2002:map", value, is_flat and len(str(value)) < 130)


_Writer.add_representer(str, _Writer.text)
_Writer.add_representer(dict, _Writer.mapping)
