"""Moving a board to PostgreSQL and back, and who may join it."""

import io
import json
from urllib.parse import quote

import psycopg
import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.cluster import membership
from fusion.engine import presence
from fusion.errors import DatabaseLost, FusionError
from fusion.harness import providers
from fusion.store import events, files, secrets
from fusion.store.database import db, open_database, transaction, use
from fusion.store.home import home
from fusion.store.nodes import Node
from fusion.tasks import search
from tests.support import TOKEN
from tests.support.board import Board
from tests.support.model import writes


def fusion(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False).output


@pytest.mark.sqlite
def test_a_board_moves_to_postgresql_whole_goes_on_there_and_comes_back(database, postgresql, repo, model, monkeypatch):
    def seen(board):
        paths = (
            "/tasks",
            "/tasks/FN-1/logs",
            "/tasks/FN-1/attachments",
            "/tasks?q=creme+bru",
            "/memory",
            "/usage",
        )
        secret = (providers.connection(providers.named("anthropic")).key, secrets.reveal("research:brave"))
        return [[board.ok("GET", path) for path in paths], board.call("GET", "/api/tasks/FN-1/diff"), secret]

    with Board(repo, model).open() as board:
        board.settle(board.add(writes("a.txt"), "Crème brûlée", workflowId="quick-fix"))
        picture = {"files": (io.BytesIO(b"\0\xff" * 9), "data.bin")}
        board.client.post("/api/tasks/FN-1/attachments", data=picture, headers={"Authorization": f"Bearer {TOKEN}"})
        board.ok("PUT", "/memory", {"content": "- Sugar burns."})
        board.ok("PUT", "/providers/anthropic", {"key": "hush-a"})
        board.ok("PUT", "/research/services/brave", {"value": "hush-b"})
        board.settle()
        before = seen(board)
    url = postgresql.url(postgresql.new_database())
    monkeypatch.setenv("FUSION_DATABASE_URL", url)
    assert "holds the work of another board" in fusion("task", "list")

    try:
        assert "read each back unchanged" in fusion("db", "copy", url)
        assert "This board is on PostgreSQL" in fusion("task", "list")
        monkeypatch.setenv("FUSION_DATABASE_URL", url)
        open_database()
        with presence.claim():
            assert seen(board) == before and before[0][3] and before[2] == ("hush-a", "hush-b")
            assert secrets.is_shared("research:brave") and not secrets.reveal("anthropic.key")
            assert board.settle(board.add(writes("b.txt"), workflowId="quick-fix"))["outcome"] == "landed"
            after = seen(board)
        backup = json.loads(fusion("backup", "--json"))["path"]
        for _ in ("postgresql", "sqlite"):
            assert "Restored" in fusion("restore", backup)
            with presence.claim():
                assert seen(board) == after
            monkeypatch.delenv("FUSION_DATABASE_URL", raising=False)
    finally:
        use(files.database_path())


@pytest.mark.sqlite
@pytest.mark.parametrize("kind", ["database", "shared_database"])
def test_search_finds_the_same_on_both_databases(kind, request):
    request.getfixturevalue(kind)
    board = request.getfixturevalue("board")
    for text in ("Café menu", "The parse_config handler in src/app.py", "Привет 東京都"):
        board.add(text=text, column="done")
    wanted = {"CAFE": [1], "parse_conf": [2], "src/app.py": [2], "app": [2], "handler the": [2], "привет": [3]}
    wanted |= {"東京": [3], "it's & | ! (": [], "a:*b <-> 'c\\": [], "config_parse": []}

    found = {query: board.ok("GET", f"/tasks?q={quote(query)}") for query in wanted}

    assert {query: [int(each["id"][3:]) for each in tasks] for query, tasks in found.items()} == wanted
    assert [each.id for each in search.similar(board.project, "Parse the config in handlers")] == ["FN-2"]


def test_a_lost_connection_is_made_again_and_a_transaction_that_it_cuts_stores_nothing(shared_database, database):
    def cut():
        with psycopg.connect(shared_database) as other:
            ours = "datname = current_database() AND pid <> pg_backend_pid()"
            other.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {ours}")

    with pytest.raises(DatabaseLost), transaction():
        events.record("lost", "", None) or cut() or events.record("lost", "", None)
    with transaction():
        events.record("kept", "With a NUL: \0", None)
    cut()

    assert [each.kind for each in events.about("")] == ["kept"]


def test_a_node_that_does_not_fit_is_refused_with_the_reason(shared_database, board, monkeypatch, tmp_path):
    def refusal(**wishes):
        with pytest.raises(FusionError) as refused:
            open_database() or membership.join(membership.Wishes(**wishes))
        return str(refused.value)

    membership.join(membership.Wishes("laptop"))
    (worker,) = db.execute_sql("INSERT INTO procrastinate_workers DEFAULT VALUES RETURNING id").fetchone()
    Node.update(worker=worker, version="9.9.0").execute()
    first = home()
    monkeypatch.setenv("FUSION_HOME", str(tmp_path / "second"))
    with monkeypatch.context() as other:
        other.setenv("FUSION_CLUSTER_KEY", "another-key-0123456789")
        assert "has the wrong key" in refusal()
        other.delenv("FUSION_CLUSTER_KEY")
        assert "fusion node key" in refusal()

    assert "Choose another --name" in refusal(name="laptop") and "letters, digits" in refusal(name="a b")
    assert "laptop has 9.9.0" in refusal(name="desktop")
    assert [each["health"] for each in board.ok("GET", "/nodes")] == ["up", "refused"]
    assert "laptop has 9.9.0" in board.page("/nodes")

    db.execute_sql("DELETE FROM queue_migration")
    assert "which laptop still use" in refusal()
    db.execute_sql("INSERT INTO schema_migration (name, applied) VALUES ('9999_future', now())")
    assert "A newer Fusion" in refusal()
    monkeypatch.setenv("FUSION_HOME", str(first))


@pytest.mark.sqlite
def test_a_board_on_sqlite_says_how_to_get_nodes(board):
    assert board.ok("GET", "/nodes") == [] and "One machine" in board.page("/nodes")
    assert "fusion db copy" in board.call("POST", "/api/projects/1/share")[1]["error"]
