import json
import shutil

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.store import schema
from fusion.store.database import db
from tests.support.board import Board


@pytest.fixture
def fusion(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    yield run
    db.close()


@pytest.fixture
def board(database, repo, model, monkeypatch):
    """As the usual one, but between steps it counts as a stopped server."""
    with monkeypatch.context() as patch:
        patch.setattr("tests.support.board.presence.claim", (repo.path / "README.md").open)
        opened = Board(repo, model).open()
        board = opened.__enter__()
    yield board
    opened.__exit__(None, None, None)


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Become a later version of Fusion, which has one more table."""

    def install():
        folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        (folder / "9000_later.py").write_text(
            "def up(migrator, db):\n"
            "    db.execute_sql('CREATE TABLE later (title TEXT, picture BLOB)')\n"
            "    db.execute_sql(\"INSERT INTO later SELECT description, x'00ff' FROM task\")\n"
        )
        monkeypatch.setattr(schema, "MIGRATIONS", folder)

    return install
