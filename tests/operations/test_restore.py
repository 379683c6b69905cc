import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fusion.store import backups, files, secrets
from fusion.store.database import db
from fusion.tasks import configuration
from tests.support.model import runs, writes
from tests.support.repo import Repo


def ids(board):
    return [task["id"] for task in board.ok("GET", "/tasks")]


def test_a_restore_goes_back_and_can_itself_be_undone(board, fusion):
    secrets.save("name", "value")
    board.add(column="done")
    backup = Path(fusion("backup", "--json")["path"])
    board.add(column="done")

    saved = fusion("restore", backup.name, "--json")["saved"]
    assert ids(board) == ["FN-1"] and secrets.reveal("name") == "value"
    fusion("restore", saved)
    assert ids(board) == ["FN-1", "FN-2"]


def test_ids_handed_out_after_the_backup_are_not_handed_out_again(board, fusion, tmp_path):
    fusion("backup", "b.db")
    board.add(column="done")
    second = configuration.add_project(str(Repo(tmp_path / "second").path))

    assert "the next task is FN-2" in fusion("restore", "b.db")
    assert ids(board) == [] and board.add() == "FN-2"
    assert configuration.add_project(str(Repo(tmp_path / "third").path)).id > second.id


def test_with_the_database_ruined_git_tells_which_ids_are_used_and_their_work_stays(board, fusion):
    fusion("backup", "b.db")
    board.settle(board.add(writes("a")))
    board.set(autoMerge=False)
    board.settle(board.add(writes("b", "kept")))
    db.close()
    files.database_path().write_text("ruined" * 1000)
    done = fusion("restore", "b.db", "--json")

    assert Path(done["saved"]).read_text().startswith("ruined") and "refs/heads/fusion/fn-2" in done["notes"][0]
    assert board.settle(board.add(writes("c")))["id"] == "FN-3"
    assert board.repo.show("b", "fusion/fn-2") == "kept" and (board.worktree("FN-2") / "b").exists()


@pytest.mark.parametrize("steps", [0, 4])
def test_a_task_that_has_since_landed_is_done_and_does_not_land_twice(board, fusion, steps):
    board.add(runs("echo line >> log", "echo line >> log", scope=["log"]))
    for _ in range(steps):
        board.step()
    fusion("backup", "b.db")
    commit = board.settle("FN-1")["commit"]

    assert "has since landed" in fusion("restore", "b.db")
    assert board.settle("FN-1")["outcome"] == "landed" and board.task("FN-1")["commit"] == commit
    assert board.repo.landed("FN-1") == [commit] and board.repo.show("log") == "line"


def test_an_older_backup_is_migrated_and_the_file_is_left_as_it_was(board, fusion, upgrade):
    board.add(text="From before", column="done")
    fusion("backup", "b.db")
    before = Path("b.db").read_bytes()
    upgrade()
    fusion("restore", "b.db")

    assert list(db.execute_sql("SELECT title FROM later")) == [("From before",)]
    assert Path("b.db").read_bytes() == before


def newer(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute("INSERT INTO schema_migration (name, applied) VALUES ('9999_future', '2099-01-01')")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (newer, "A newer Fusion"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8192] + b"\xff" * 8192), "damaged"),
        (lambda path: path.write_text('{"format": "fusion-export"}'), "not a backup"),
        (lambda path: path.write_text(""), "holds no board"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_changes(board, fusion, spoil, words):
    fusion("backup", "b.db")
    board.add(column="done")
    spoil(Path("b.db"))
    before = Path("b.db").read_bytes()

    assert words in fusion("restore", "b.db", status=1)
    assert ids(board) == ["FN-1"] and backups.every() == [] and Path("b.db").read_bytes() == before
