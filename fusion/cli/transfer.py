from pathlib import Path

import click

import fusion.cluster.copying  # noqa: F401 - registers with `replacing`
from fusion.cli.backups import report
from fusion.cli.common import json_option, say
from fusion.operations import exporting, importing
from fusion.store.database import open_database


@click.command()
@click.argument("file", default="-", type=Path)
def export(file: Path) -> None:
    """Write the whole board as JSON, to FILE or standard output. Provider keys are left out."""
    open_database()
    if str(file) == "-":
        for piece in exporting.pieces():
            click.echo(piece, nl=False)
    else:
        exporting.write(file)
        say(f"Exported to {file}")


@click.command("import")
@click.argument("file", type=Path)
@click.option("--replace", is_flag=True, help="Replace a board that has tasks. It is backed up first.")
@click.option("--path", "moves", metavar="OLD=NEW", multiple=True, help="Where a project is now. May be repeated.")
@json_option
def import_(file: Path, replace: bool, moves: tuple[str, ...], as_json: bool) -> None:
    """Make the board from an export."""
    moved = {old: new for old, _, new in (move.partition("=") for move in moves)}
    if not all(moved.values()):
        raise click.UsageError("--path takes OLD=NEW: a project's path, name or id, and the folder where it is now.")
    report(f"Imported {file}.", importing.load(file, replace=replace, moved=moved), as_json)
