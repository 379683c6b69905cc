"""`fusion watch`."""

import sys
import time

import click

from fusion.cli.common import chosen_project, project_option
from fusion.engine.presence import engine_is_up
from fusion.errors import BadInput
from fusion.store.database import db, open_database, postgres

LOOK_EVERY = 0.25
REREAD_EVERY = 30  # A queued card's reason can change with the time alone.


@click.command()
@click.option("--workflow", metavar="NAME", default="", help="Only its tasks, in its own columns.")
@project_option
def watch(workflow: str, project: str | None) -> None:
    """Follow the board in the terminal. Press ? for the keys."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput("`fusion watch` needs a terminal. In a script, use `fusion task list` or `task logs --follow`.")
    from fusion.cli.watching import drawing, terminal
    from fusion.cli.watching.view import View

    open_database()
    view, seen = View(chosen_project(project), workflow), None
    with terminal.taken_over() as screen:
        keys: list[str] = []
        while True:
            for key in keys:
                if not view.press(key):
                    return
            now = (_version(), engine_is_up(), time.monotonic() // REREAD_EVERY)
            if now != seen:
                view.read()
            if now != seen or keys:
                screen.show(drawing.frame(view, screen.console))
            seen, keys = now, screen.keys(LOOK_EVERY)


def _version() -> object:
    """It changes when another process has written."""
    return db.execute_sql("SELECT pg_current_snapshot()::text" if postgres() else "PRAGMA data_version").fetchone()
