import json
import shutil
import tracemalloc
from pathlib import Path

import pytest

from fusion.harness.transcript import Entry
from fusion.store import backups, projects, secrets
from fusion.store.database import Row, db, open_database, transaction
from fusion.store.home import home
from tests.support.model import writes


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    def move():
        db.close()
        monkeypatch.setenv("FUSION_HOME", str(tmp_path / "new-data"))

    return move


def tables(fusion):
    return json.loads(fusion("export"))["tables"]


def test_a_round_trip_is_equal_but_for_its_own_event_and_can_be_searched(board, fusion, new_machine):
    first = board.add(writes("a"), 'Café "日本語" \U0001f600 \\ \n\u2028 zebra')
    board.settle(board.add(writes("b"), dependencies=[first]))
    fusion("export", "board.json")
    before = json.loads(Path("board.json").read_text())["tables"]
    assert board.ok("GET", "/export")["tables"] == before
    new_machine()
    fusion("import", "board.json")

    after = tables(fusion)
    assert after["event"].pop()["kind"] == "board:imported" and after == before
    assert set(before) == {model._meta.table_name for model in Row.__subclasses__()} - {"secret"}
    board.add(text="Another zebra", column="done")
    assert [task["id"] for task in board.ok("GET", "/tasks?q=zebra")] == ["FN-1", "FN-3"]


def test_provider_keys_are_not_exported_and_an_import_keeps_those_that_are_here(board, fusion):
    board.ok("PUT", "/providers/anthropic", {"key": "sk-very-secret"})
    fusion("export", "board.json")
    text = Path("board.json").read_text()
    fusion("import", "board.json")

    assert "sk-very-secret" not in text and secrets.Secret.get().sealed not in text
    assert secrets.reveal("anthropic.key") == "sk-very-secret" and Path("board.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("carried", ["in place", "copied", "cloned"])
def test_an_imported_unfinished_task_goes_on_to_land(board, fusion, new_machine, tmp_path, carried):
    script = writes("a")
    script.executor *= 2
    board.set(autoMerge=False)
    board.settle(board.add(script))
    fusion("export", "board.json")
    old, new = board.repo.path, tmp_path / "elsewhere"
    if carried == "copied":
        board.repo.path = shutil.copytree(old, new)
    elif carried == "cloned":
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        board.repo.git("clone", "--no-local", "--single-branch", *identity, str(old), str(new))
        board.repo.path = new
    new_machine()
    said = fusion("import", "board.json", "--path", f"{old}={board.repo.path}")
    board.set(autoMerge=True)

    assert [board.settle("FN-1")["commit"]] == board.repo.landed("FN-1") and board.repo.show("a") == "new"
    assert ("starts again" in said, len(script.asked("executor"))) == ((True, 4) if carried == "cloned" else (False, 2))


def test_a_project_that_is_not_here_is_named_and_a_wrong_move_is_refused(board, fusion, new_machine, tmp_path):
    fusion("export", "board.json")
    board.repo.path.rename(tmp_path / "moved")
    new_machine()

    assert "does not name one project" in fusion("import", "board.json", "--path", "other=moved", status=1)
    assert "no folder" in fusion("import", "board.json", "--path", "repo=gone", status=1)
    assert "import with --path" in fusion("import", "board.json")
    fusion("import", "board.json", "--path", "repo=moved")
    assert projects.pick(None).path == str(tmp_path / "moved")


def test_a_board_with_tasks_is_replaced_only_on_request_and_after_a_backup(board, fusion):
    fusion("export", "board.json")
    board.add(column="done")

    assert "--replace" in fusion("import", "board.json", status=1)
    saved = fusion("import", "board.json", "--replace", "--json")["saved"]
    assert board.ok("GET", "/tasks") == []
    fusion("restore", saved)
    assert board.task("FN-1")["status"] == "done"


def test_an_older_export_is_migrated_and_a_later_table_travels_too(board, fusion, new_machine, upgrade):
    board.add(text="From before", column="done")
    fusion("export", "old.json")
    new_machine()
    upgrade()
    fusion("import", "old.json")
    fusion("export", "new.json")
    fusion("import", "new.json", "--replace")

    assert list(db.execute_sql("SELECT * FROM later")) == [("From before", b"\0\xff")]


def test_the_layout_of_the_json_does_not_matter(board, fusion):
    board.add(text="Café", column="done")
    data = json.loads(fusion("export"))
    text = json.dumps(dict(reversed(data.items())), indent=2, ensure_ascii=False)
    Path("board.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    fusion("import", "board.json", "--replace")

    assert tables(fusion)["task"] == data["tables"]["task"]


def edit(change):
    def spoil(text):
        data = json.loads(text)
        change(data, data["tables"], data["tables"]["task"][0])
        return json.dumps(data).encode()

    return spoil


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:-200].encode(), "cut short"),
        (lambda text: text.encode() * 2, "trailing garbage"),
        (lambda text: b"", "cut short"),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: b"[1]", "is not an export"),
        (edit(lambda data, tables, task: data["schema"].append("9999_future")), "A newer Fusion"),
        (edit(lambda data, tables, task: data.update(schema=3)), "must be a list"),
        (edit(lambda data, tables, task: tables.pop("entry")), "Tables are missing: entry"),
        (edit(lambda data, tables, task: tables.update(secret=[])), "secret is unknown"),
        (edit(lambda data, tables, task: tables.update(project=[])), "task refers to a project"),
        (edit(lambda data, tables, task: tables["task"].append(task)), "In row 2 of task, UNIQUE"),
        (edit(lambda data, tables, task: task.pop("title")), "In row 1 of task, title is missing"),
        (edit(lambda data, tables, task: task.update(visit="two")), "visit must be a whole number"),
        (edit(lambda data, tables, task: task.update(priority="High")), "priority of FN-1 is unknown"),
        (edit(lambda data, tables, task: task.update(cursor="nowhere")), "priority of FN-1 is unknown"),
        (edit(lambda data, tables, task: task.update(workflow="lost")), "priority of FN-1 is unknown"),
        (edit(lambda data, tables, task: task.update(context={})), "one plain value for context"),
        (edit(lambda data, tables, task: task.update(context="{")), "context is not JSON"),
    ],
)
def test_a_bad_file_gets_its_cause_and_changes_nothing(board, fusion, spoil, words):
    board.add(column="done")
    Path("bad.json").write_bytes(spoil(fusion("export")))
    board.add(column="done")
    before = tables(fusion)

    assert words in fusion("import", "bad.json", "--replace", status=1)
    assert tables(fusion) == before and backups.every() == [] and not list(home().glob(".staging*"))


def test_memory_does_not_grow_with_the_log(fusion):
    open_database()
    fusion("export", "empty.json")
    fusion("import", "empty.json")
    with transaction():
        Entry.insert_many(
            [{"subject": "FN-1", "role": "executor", "kind": "text", "text": "x" * 10_000}] * 3000
        ).execute()
    tracemalloc.start()
    try:
        fusion("export", "board.json")
        fusion("import", "board.json")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < Path("board.json").stat().st_size / 10 and Entry.select().count() == 3000
