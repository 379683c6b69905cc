from dataclasses import asdict
from pathlib import Path

import click

import fusion.cluster.copying  # noqa: F401 - registers with `replacing`
from fusion.cli.common import json_option, print_json, print_table, say
from fusion.operations import backing_up, disk, documents, restoring
from fusion.operations.replacing import Replaced
from fusion.store import backups
from fusion.store.database import open_database


@click.command()
@click.argument("path", required=False, type=Path)
@click.option("--list", "listing", is_flag=True, help="List the backups in the data folder, newest first.")
@json_option
def backup(path: Path | None, listing: bool, as_json: bool) -> None:
    """Copy the database, to the data folder or to PATH. The server may be running."""
    if listing and path:
        raise click.UsageError("--list takes no PATH.")
    if listing:
        _list(as_json)
        return
    open_database()
    made = backing_up.back_up(path)
    if as_json:
        print_json(documents.backup(made))
    else:
        say(f"Backed up {disk.readable(made.size)} to {made.path}")


@click.command()
@click.argument("file", type=Path)
@json_option
def restore(file: Path, as_json: bool) -> None:
    """Replace the board with a backup. The board is saved first."""
    report(f"Restored {file}.", restoring.restore(file), as_json)


def report(headline: str, replaced: Replaced, as_json: bool) -> None:
    if as_json:
        print_json({**asdict(replaced), "saved": replaced.saved and str(replaced.saved)})
    else:
        saved = [f"The board that it replaced is in {replaced.saved}"] if replaced.saved else []
        say("\n".join([headline, *saved, *replaced.notes]))


def _list(as_json: bool) -> None:
    """It leaves the database closed, since a damaged one is the usual reason to ask."""
    found = backups.every()
    if as_json:
        print_json([documents.backup(each) for each in found])
    elif found:
        print_table([disk.readable(each.size), str(each.path)] for each in found)
    else:
        say("No backups yet. Make one with `fusion backup`.")
