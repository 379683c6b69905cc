"""Reading an export a row at a time, however its JSON is laid out and its keys are ordered."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from fusion.errors import BadInput
from fusion.operations.exporting import FORMAT
from fusion.text import one_line

LARGEST = 10_000_000_000

Record = dict[str, Any]
_Events = Iterator[tuple[str, Any]]


def bad(problem: str) -> BadInput:
    return BadInput(f"{problem}. Nothing was imported. Mend the file, or export again.", "BAD_EXPORT")


def version(path: Path) -> list[str]:
    """The migrations that the exported board had had."""
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Name one that `fusion export` wrote.", "NO_FILE")
    if path.stat().st_size > LARGEST:
        raise BadInput(f"{path} is over the limit of {LARGEST // 10**9} GB. Use `fusion backup` and `restore`.")
    if _value(path, "format") != FORMAT:
        raise bad(f'{path} is not an export: it lacks "format": "{FORMAT}"')
    names = _value(path, "schema")
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise bad('"schema" must be a list of the names of migrations')
    return names


def tables(path: Path) -> Iterator[tuple[str, Iterator[Record]]]:
    """Each table's rows must be read before the next table is asked for."""
    with _reading(path) as file:
        events, depth = ijson.basic_parse(file, use_float=True), 0
        for event, value in events:
            depth += event.startswith("start_") - event.startswith("end_")
            if (depth, event, value) == (1, "map_key", "tables"):
                if next(events)[0] != "start_map":
                    raise bad('"tables" must be an object')
                for _, name in iter(events.__next__, ("end_map", None)):
                    yield name, _rows(path, events, one_line(name, 60))


def _rows(path: Path, events: _Events, table: str) -> Iterator[Record]:
    with _explaining(path):
        if next(events)[0] != "start_array":
            raise bad(f"The table {table} must be a list of rows")
        for number, (start, _) in enumerate(iter(events.__next__, ("end_array", None)), 1):
            if start != "start_map":
                raise bad(f"Row {number} of {table} must be an object")
            row: Record = {}
            for _, column in iter(events.__next__, ("end_map", None)):
                event, value = next(events)
                if event.startswith("start_") or column in row:
                    raise bad(f"Row {number} of {table} must have one plain value for {one_line(column, 60)}")
                row[column] = value
            yield row


def _value(path: Path, key: str) -> Any:
    with _reading(path) as file:
        return next(ijson.items(file, key), None)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    with _explaining(path), path.open(encoding="utf-8-sig") as file:
        yield SimpleNamespace(read=lambda size: file.read(size).encode())  # The parser wants bytes, and no BOM.


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "NO_FILE") from error
    except UnicodeError:
        advice = "Save an export as UTF-8. For a backup, use `fusion restore`."
        raise BadInput(f"{path} is not UTF-8 text. {advice}", "BAD_EXPORT") from None
    except ijson.JSONError as error:
        said = error.args[0]  # Bytes, if the parser's excerpt cuts a character in two.
        cause, _, place = (said.decode(errors="ignore") if isinstance(said, bytes) else str(said)).partition("\n")
        near = f", near `{one_line(place, 80)}`" if place.strip() and "EOF" not in cause else ""
        raise bad(f"{path} is cut short or is not JSON ({one_line(cause).rstrip('.')}){near}") from None
