"""What the commands share: opening the board, finding the project, and printing."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

import fusion.agents.identity
import fusion.forges.nodes
import fusion.missions.nodes
import fusion.pipeline.nodes  # noqa: F401 - registers the node kinds
from fusion.errors import BadInput
from fusion.plugins import models as plugins
from fusion.store import projects
from fusion.store.database import open_database
from fusion.store.projects import Project
from fusion.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option("--project", help="A project's id, name or path. Default: the one you are in.")


def open_board() -> None:
    """For a command that may name a plugin's workflow, node kind, research provider or memory backend."""
    open_database()
    if any(row.enabled and plugins.NAMED & row.adds.keys() for row in plugins.every()):
        from fusion.plugins import host

        click.get_current_context().with_resource(host.borrowing())


def chosen_project(wanted: str | None) -> Project:
    folder = Path(wanted or ".").resolve()
    is_path = not wanted or "/" in wanted or wanted in (".", "..")
    return (projects.holding(folder) if is_path else None) or projects.pick(wanted)


def words(given: Sequence[str]) -> str:
    """The arguments as one text. A lone `-` reads it from standard input."""
    if tuple(given) != ("-",):
        return " ".join(given)
    try:
        return sys.stdin.buffer.read(4_000_000).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(f"Standard input is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def say(text: str = "", **style: Any) -> None:
    """Text from a model or a task cannot act on the terminal."""
    (click.secho if style else click.echo)(printable(text), **style)


def print_json(data: Any, *, compact: bool = False) -> None:
    click.echo(json.dumps(data, indent=None if compact or not sys.stdout.isatty() else 2))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if rows:
        say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
