"""Opening a board on PostgreSQL: bringing its tables up to date, and checking that this machine belongs to it."""

import hashlib
from importlib.metadata import distribution
from pathlib import Path

from fusion.errors import BadInput, WrongState
from fusion.store import identity, nodes, schema
from fusion.store.database import transaction
from fusion.store.home import home
from fusion.store.nodes import Cluster
from fusion.store.postgres import Postgres
from fusion.text import listed

_QUEUE_HISTORY = "queue_migration"


def prepare(database: Postgres, *, takes_this_board: bool = False) -> None:
    """`takes_this_board` is for a copy, after which the data folder's projects are the database's."""
    if not (had := applied(database)) or schema.pending(had, database.place) or _pending_for_the_queue(database):
        _migrate(database)
    if not (cluster := Cluster.with_id(1)) or not identity.joined().exists():
        if not takes_this_board and any(home().glob("projects/*")):
            mend = "Move it to the database with `fusion db copy URL`, or set FUSION_HOME to a new folder."
            raise BadInput(f"{home()} holds the work of another board. {mend}", "ANOTHER_BOARD")
        cluster = cluster or _found(identity.cluster_key())
    if not (key := identity.cluster_key()) or _digest(key) != cluster.key_digest:
        mend = f"Set {identity.KEY_VARIABLE} to what `fusion node key` prints on a machine that has joined."
        raise BadInput(f"This machine {'has the wrong' if key else 'lacks the'} key to the board. {mend}", "WRONG_KEY")
    identity.keep_cluster_key(key)
    if not (takes_this_board or identity.joined().exists()):
        identity.joined().write_text(database.place)


def applied(database: Postgres, table: str = schema.HISTORY) -> list[str]:
    if not database.execute_sql("SELECT to_regclass(%s)", [table]).fetchone()[0]:
        return []
    return [name for (name,) in database.execute_sql(f"SELECT name FROM {table} ORDER BY name")]


def _found(given: str | None) -> Cluster:
    """The first machine's key becomes the board's."""
    from secrets import token_urlsafe

    if given and len(given) < 20:
        raise BadInput(f"{identity.KEY_VARIABLE} needs at least 20 random characters.")
    with transaction():
        if not (cluster := Cluster.with_id(1)):
            identity.keep_cluster_key(key := given or token_urlsafe(32))
            cluster = Cluster.create(id=1, key_digest=_digest(key))
    return cluster


def _migrate(database: Postgres) -> None:
    from fusion.store import backups

    strangers = database.get_tables()  # Asked first, since another node may be making them just now.
    if applied(database):
        if schema.pending(applied(database), database.place) or _pending_for_the_queue(database):
            _require_no_other_node(database)
            backups.make(backups.Reason.MIGRATION)
    elif strangers:
        raise BadInput(f"{database.place} has other tables, such as {strangers[0]}. Give Fusion a database of its own.")
    with transaction():
        database.execute_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
        is_new = not applied(database)
        schema.migrate(database)
        database.execute_sql(f"CREATE TABLE IF NOT EXISTS {_QUEUE_HISTORY} (name TEXT PRIMARY KEY)")
        waiting = _pending_for_the_queue(database)
        for script in [_queue_sql() / "schema.sql"] if is_new else waiting:
            database.connection().execute(script.read_bytes())
        for script in waiting:
            database.execute_sql(f"INSERT INTO {_QUEUE_HISTORY} VALUES (%s)", [script.name])


def _require_no_other_node(database: Postgres) -> None:
    """Only the columns that every version has are asked for."""
    if names := [name for (name,) in database.execute(nodes.Node.select(nodes.Node.name).where(nodes.IS_LIVE))]:
        mend = "Stop them, upgrade them, and start all again."
        raise WrongState(f"This version must change the database, which {listed(names)} still use. {mend}", "TOO_OLD")


def _pending_for_the_queue(database: Postgres) -> list[Path]:
    """procrastinate ships its migrations, and leaves the bookkeeping to us."""
    had = applied(database, _QUEUE_HISTORY)
    return [each for each in sorted(_queue_sql().glob("migrations/*.sql")) if each.name not in had]


def _queue_sql() -> Path:
    """Found without importing it, which a command has no other need to."""
    return Path(str(distribution("procrastinate").locate_file("procrastinate/sql")))


def _digest(key: str) -> str:
    return hashlib.sha256(f"check {key}".encode()).hexdigest()
