"""What every test would otherwise make anew, made once in each process."""

from contextlib import contextmanager
from pathlib import Path

from flask import Flask
from jinja2 import FileSystemBytecodeCache

from fusion import wiring
from fusion.devices import roster
from fusion.store import files, joining
from fusion.store.database import connect_to, db, open_database, use
from fusion.store.home import home
from fusion.store.secrets import access_token

_migrated, _templates, _apps = [], [], {}


def share_compiled_pages():
    """Between processes too, since every server would otherwise compile each page that it shows."""
    (folder := Path(__file__).parents[2] / ".pytest_cache" / "pages").mkdir(parents=True, exist_ok=True)
    Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(folder)}


def app():
    """It keeps nothing of a board but what follows from the token."""
    if (token := access_token()) in _apps:
        roster.drop_outdated()
    else:
        share_compiled_pages()
        _apps[token] = wiring.create_app()
    return _apps[token]


def open_new_database():
    path = files.database_path()
    if _migrated and not path.exists():
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(_migrated[0])
    is_first = not path.exists()
    open_database()
    if is_first:
        db.close()  # Which empties the log into the file.
        _migrated.append(path.read_bytes())


@contextmanager
def new_shared_database(server):
    if not _templates:
        home().mkdir(mode=0o700, exist_ok=True)
        use(database := connect_to(server.url(name := server.new_database())))
        joining.prepare(database)
        use(files.database_path())
        _templates.append(name)
    name = server.new_database(_templates[0])
    try:
        yield server.url(name)
    finally:
        use(files.database_path())
        server.run(f"DROP DATABASE {name} WITH (FORCE)")
