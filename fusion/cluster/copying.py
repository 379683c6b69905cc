"""Putting a board from a SQLite file into PostgreSQL: by `fusion db copy`, or by a restore or an import."""

import os
import tempfile
from pathlib import Path

from fusion.agents import notebook
from fusion.agents.models import Agent
from fusion.engine import presence
from fusion.errors import WrongState
from fusion.memory import memory
from fusion.memory.backends import database as rows
from fusion.operations import replacing
from fusion.store import backups, events, files, identity, joining, secrets
from fusion.store.database import URL_VARIABLE, connect_to, open_database, transaction, use
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.store.secrets import Secret
from fusion.tasks.models import Task
from fusion.text import counted


def copy(url: str) -> dict[str, int]:
    """The file stays as it was. Returns how many rows each table has, all of them read back and compared."""
    if not files.database_path().exists():
        raise WrongState(f"{home()} has no board to copy. To begin a new one, just set {URL_VARIABLE}.", "NO_BOARD")
    if presence.engine_is_here():
        raise WrongState(
            f"Fusion is running on {home()}. Stop it first, so that nothing is left behind.", "SERVER_RUNNING"
        )
    os.environ.pop(URL_VARIABLE, None)
    open_database()
    with presence.claim(), tempfile.TemporaryDirectory(dir=home(), prefix=".copying-") as folder:
        source = backups.make(backups.Reason.MANUAL, Path(folder)).path
        use(database := connect_to(url))
        joining.prepare(database, takes_this_board=True)
        with transaction():
            if count := Task.select().count() + Project.select().count():
                held = f"{database.place} has a board already, with {counted(count, 'task')} and projects."
                raise WrongState(f"{held} Give the copy an empty database.", "NOT_EMPTY")
            counts = replacing.into_postgres(source)
            events.record("board:copied", f"Copied {files.database_path()} to PostgreSQL.", None)
    identity.joined().write_text(database.place)
    return counts


def settle_in() -> None:
    """Make what was one machine's fit for all. The caller holds the transaction."""
    Project.update(home=identity.node_id()).where(Project.home == "").execute()
    for name in list(Secret.select(Secret.name).where(~Secret.name.startswith("node:")).scalars()):
        is_a_providers = ":" not in name and name.endswith((".key", ".url"))
        if not secrets.is_shared(name) and (value := secrets.reveal(name)):
            secrets.save(name, None)
            secrets.save(name, value, own=is_a_providers)
    for project in Project.select():
        memory.take_in(project)
    for agent in Agent.select():
        rows.take_in(notebook.of(agent).root)


replacing.ON_POSTGRES.append(settle_in)
