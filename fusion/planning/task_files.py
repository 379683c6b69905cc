"""Reading tasks from CSV, JSON or a Markdown checklist. Nothing here touches the board."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from pydantic_core import from_json

from fusion.errors import BadInput
from fusion.planning.task_rows import Reading, meanings, mistake, plain
from fusion.text import one_line

LARGEST_FILE = 3_000_000
MOST_ROWS = 2_000
DEEPEST = 10
ROWS_ABOVE_HEADER = 20

_ENDINGS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".md": "markdown", ".markdown": "markdown"}
_ITEM = re.compile(r"(\s*)(?:(?:[-*+•]|\d{1,9}[.)])\s*)?\[\s?([xX✓✔]?)\s?\](?!\(|\[|:)\s*(.*)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])\s+")
_FENCE = re.compile(r"\s*(`{3,}|~{3,}+)[^`]*")
_FIELD = re.compile(r"\s*(?:[-*+] )?([\w *]{2,20}):\**(.*)")


def read(data: bytes, name: str = "", file_format: str | None = None) -> Reading:
    """With no format, the ending of `name` gives it, or else the text does."""
    if not (text := _decoded(data)).strip():
        raise BadInput("The file is empty.", "NO_ROWS")
    readers = {"csv": _csv, "json": _json, "markdown": _markdown}
    chosen = file_format or _ENDINGS.get(PurePath(name).suffix.lower()) or _looks_like(text)
    if chosen not in readers:
        raise BadInput("The format must be csv, json or markdown.")
    reading = Reading()
    for count, _ in enumerate(readers[chosen](text, reading), 1):
        if count > MOST_ROWS:
            raise BadInput(f"The file has more than {MOST_ROWS:,} tasks, the limit. Split it.", "TOO_MANY_ROWS")
    if not reading.rows:
        hint = " A checklist's items look like `- [ ] Add a search box`." if chosen == "markdown" else ""
        raise BadInput(f"The file has no tasks.{hint}", "NO_ROWS")
    return reading


def _decoded(data: bytes) -> str:
    if len(data) > LARGEST_FILE:
        raise BadInput(f"The file is larger than {LARGEST_FILE:,} bytes, the limit. Split it.", "TOO_LARGE")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput("This is a workbook or an archive. In the spreadsheet, save it as CSV UTF-8.")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"Line {line} is not UTF-8 or UTF-16 text. Save the file as UTF-8.", "BAD_ENCODING") from None
    text = re.sub(r"\r\r?\n|\r", "\n", text)
    copied_from_a_chat = re.fullmatch(r"\s*```\w*(\n(?:(?!```).)*+)```\s*", text, re.DOTALL)
    return copied_from_a_chat[1].lstrip("\n") if copied_from_a_chat else text


def _looks_like(text: str) -> str:
    if re.match(r'\s*(\{|//|\[\s*(["{]|\]\s*$))', text):
        return "json"
    is_checklist = any(map(_ITEM.match, text.split("\n")))
    return "markdown" if is_checklist and len(_header(text).columns) < 2 else "csv"


def _json(text: str, reading: Reading) -> Iterator[object]:
    try:
        data = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise BadInput(f"The file is not valid JSON: {error}.", "BAD_JSON") from None
    if isinstance(data, dict):
        data = next((value for name, value in data.items() if plain(name) in ("tasks", "items", "issues")), [data])
    if not isinstance(data, list):
        raise BadInput('The JSON must be a list of tasks, such as [{"title": "Add a search box"}].', "BAD_JSON")
    for number, item in enumerate(data, 1):
        given = {"title": item} if isinstance(item, str) else item
        if not isinstance(given, dict):
            raise mistake(f"item {number}", "It must be an object or a string.")
        if given.get("enteredFor"):  # An attempt in a race, or a strand, is its task over again.
            continue
        names = meanings(given)
        yield (row := reading.add(f"item {number}", {meaning: given[name] for meaning, name in names.items()}))
        row.from_fusion = "workflowId" in given
        row.others = {name: value for name, value in given.items() if name not in names.values()}
        if not row.from_fusion:
            reading.ignored |= {one_line(name, 40): None for name in row.others}


@dataclass(frozen=True)
class _Header:
    delimiter: str = ","
    row: int = 0
    cells: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)


def _csv(text: str, reading: Reading) -> Iterator[object]:
    if not (header := _header(text)).columns:
        raise BadInput(
            "No row names the columns. A CSV file needs a header with title or description, "
            "and a checklist needs items like `- [ ] Add a search box`.",
            "NO_HEADER",
        )
    unread = {cell: index for index, cell in enumerate(header.cells) if cell and index not in header.columns.values()}
    reading.ignored |= {one_line(cell, 40): None for cell in unread}
    for number, cells in islice(_records(text, header.delimiter), header.row, None):
        if not any(cells) or cells == header.cells:
            continue
        if any(cells[len(header.cells) :]):
            advice = f"Put quotes around text that holds {header.delimiter!r}."
            raise mistake(f"row {number}", f"It has more cells than the header. {advice}")
        given = {meaning: cells[index] for meaning, index in header.columns.items() if index < len(cells)}
        yield (row := reading.add(f"row {number}", given))
        row.others = {name: cells[index] for name, index in unread.items() if index < len(cells)}


def _header(text: str) -> _Header:
    """With any delimiter, the first row that names two columns, or else one: a title above may look like one."""
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    found = [_Header()]
    for delimiter in declared[1] if declared and declared[1] not in '" ' else ",;\t":
        with suppress(BadInput):
            for number, cells in islice(_records(text, delimiter), ROWS_ABOVE_HEADER + 1):
                columns = {meaning: cells.index(name) for meaning, name in meanings(cells).items()}
                if columns.keys() & {"title", "description"}:
                    found.append(_Header(delimiter, number, cells, columns))
    return max(found, key=lambda header: (min(len(header.columns), 2), -header.row))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader, number = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        problem = f"A quote is not closed, text follows one, or a cell is too long ({error})."
        raise mistake(f"row {number + 1}", problem) from None


@dataclass
class _Item:
    line: int
    indent: int
    given: dict[str, str]
    body: list[str] = field(default_factory=list)
    parts: list[int] = field(default_factory=list)


def _markdown(text: str, reading: Reading) -> Iterator[object]:
    for item in _items(text, reading):
        description = textwrap.dedent("\n".join(item.body))
        yield (row := reading.add(f"line {item.line}", {**item.given, "description": description}))
        row.parts = item.parts


def _items(text: str, reading: Reading) -> list[_Item]:
    items: list[_Item] = []
    around: list[_Item] = []  # The items that this line may be nested in, the innermost last.
    for number, line, is_code in _lines(text):
        indent = len(line) - len(line.lstrip())
        found = None if is_code else _ITEM.match(line)
        while around and line.strip() and indent <= around[-1].indent + bool(found):
            around.pop()
        if found and found[3].strip():
            if len(around) >= DEEPEST:
                raise mistake(f"line {number}", f"It is nested more than {DEEPEST} deep, the limit.")
            if around:
                around[-1].parts.append(len(items))
            items.append(_Item(number, indent, {"title": found[3], "done": "yes" if found[2] else "no"}))
            around.append(items[-1])
            if len(items) > MOST_ROWS:
                break
        elif around and not found:
            _add_line(around[-1], line, is_code)
        elif not is_code and not found and _BULLET.match(line):
            reading.plain_items += 1
    return items


def _add_line(item: _Item, line: str, is_code: bool) -> None:
    named = None if is_code else _FIELD.fullmatch(line)
    if named and (fields := meanings([named[1]]).keys() & {"priority", "needs", "key", "workflow"}):
        item.given[fields.pop()] = named[2]
    else:
        item.body.append(line.rstrip())


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each with its number, and whether it is in a fence of code. Comments are left out."""
    fence, in_comment = "", False
    for number, line in enumerate(text.split("\n"), 1):
        if in_comment or (not fence and line.lstrip().startswith("<!--")):
            in_comment = "-->" not in line
            continue
        was_code = bool(fence)
        if mark := _FENCE.fullmatch(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        yield number, line.expandtabs(4), was_code or bool(fence)
    if fence or in_comment:
        raise BadInput("A block of code or a comment is never closed, and would hide every item after it. Close it.")
