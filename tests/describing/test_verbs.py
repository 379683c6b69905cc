import json

from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from fusion.cli import main
from fusion.operations import exporting, importing
from fusion.store.database import open_database
from fusion.tasks import attachments
from fusion.tasks.attachments import Content
from tests.describing.support import BEARER, create, images, picture, send
from tests.mcp.test_board_server import post
from tests.support.model import Script, writes


def names(board, task_id="FN-1"):
    return [each["name"] for each in board.ok("GET", f"/tasks/{task_id}/attachments")]


def test_attachments_are_named_apart_never_run_as_pages_and_survive_an_export(board, tmp_path, monkeypatch):
    page, large = b"<svg onload='alert(1)'/>", b"\0" * 5_000_000
    assert send(board, "/tasks", {"../é.png": picture(), "fake.png": page}, description="Look")[0] == 303
    assert send(board, "/tasks/FN-1/comments", {"é.png": picture(), "big.bin": large}, text="")[0] == 303

    assert names(board) == ["é.png", "fake.png", "é-2.png", "big.bin"] and Content.select().count() == 3
    assert board.ok("GET", "/tasks/FN-1/comments")[0]["text"] == "Attached é-2.png and big.bin."
    fake, real = (board.client.get(f"/api/tasks/FN-1/attachments/{each}", headers=BEARER) for each in names(board)[1:3])
    assert (fake.data, fake.mimetype, real.mimetype) == (page, "text/plain", "image/png")
    assert "attachment" in fake.headers["Content-Disposition"] and "sandbox" in fake.headers["Content-Security-Policy"]

    send(board, "/tasks/FN-1/attachments/big.bin/remove")
    assert "big.bin" not in names(board) and "Erase for good" in board.page("/tasks/FN-1/files")
    board.ok("DELETE", "/tasks/FN-1/attachments/big.bin")
    board.ok("DELETE", "/tasks/FN-1/attachments/é.png")
    assert Content.select().count() == 2

    exporting.write(tmp_path / "board.json")
    monkeypatch.setenv("FUSION_HOME", str(tmp_path / "elsewhere"))
    importing.load(tmp_path / "board.json")
    open_database()
    assert board.client.get("/api/tasks/FN-1/attachments/é-2.png", headers=BEARER).data == picture()


def test_a_refused_file_leaves_no_task_and_other_routes_keep_their_limit(board, monkeypatch):
    assert send(board, "/settings", {"a": b"x" * 5_000_000})[0] == 413
    monkeypatch.setattr(attachments, "LARGEST", 1000)

    assert send(board, "/api/tasks", {"fine": b"x", "big": b"x" * 1001}, description="A")[0] == 413
    assert send(board, "/api/tasks", {"nothing": b""}, description="A")[1]["code"] == "EMPTY_FILE"
    assert board.ok("GET", "/tasks") == []
    assert send(board, f"/api/tasks/{board.add()}/attachments")[1]["code"] == "NO_FILE"


@given(st.text(max_size=300))
def test_any_name_becomes_one_that_is_safe_in_an_address_and_a_prompt(name):
    safe = attachments.upload(name, b"x").name

    assert safe.strip(". ") and len(safe) <= 120 and not set(safe) & set('/\\"<>\n\r\0')


def test_a_document_keeps_every_revision_and_refuses_a_stale_write(board):
    path = f"/tasks/{board.add()}/documents/spec"
    board.ok("PUT", path, {"text": "one\ntwo"})
    post(board, "task_document_write", id="FN-1", key="spec", text="one\nthree", baseRevision=1)

    for stale in ({}, {"baseRevision": 1}, {"baseRevision": 7}):
        assert board.call("PUT", f"/api{path}", {"text": "mine", **stale})[1]["code"] == "STALE_REVISION"
    status, editor = send(board, "/tasks/FN-1/documents", key="spec", text="my <words>", baseRevision=1)
    assert status == 409 and "my &lt;words&gt;" in editor and "<ins>three</ins>" in editor
    assert board.ok("GET", f"{path}/diff").endswith(" one\n-two\n+three\n")
    assert "<del>two</del>" in board.page(f"{path}?against=1")

    board.ok("DELETE", path)
    assert board.ok("GET", "/tasks/FN-1/documents") == [] and board.call("GET", f"/api{path}")[0] == 404
    assert "Restore" in board.page(path)
    board.ok("POST", f"{path}/restore", {"revision": 1, "baseRevision": 3})
    assert json.loads(post(board, "task_document_read", id="FN-1", key="spec"))["text"] == "one\ntwo"
    assert [each["author"] for each in board.ok("GET", f"{path}/revisions")] == ["user", "user", "mcp", "user"]
    assert board.call("PUT", "/api/tasks/FN-1/documents/No Good", {"text": "x"})[0] == 400


def test_a_copy_waits_and_a_refinement_knows_its_original(board):
    first, second = writes("a"), Script([])
    create(board, first, {"a.png": picture()}, priority="high")
    board.ok("PUT", "/tasks/FN-1/documents/spec", {"text": "Be brief."})
    assert board.refused("FN-1", "refine", feedback="More") == (409, "NOT_FINISHED")
    board.step()
    board.ok("PUT", "/tasks/FN-1/documents/spec", {"text": "Be kind.", "baseRevision": 1})

    copy = board.do("FN-1", "duplicate")
    commit = board.settle("FN-1")["commit"]
    follow_up = board.do("FN-1", "refine", feedback=board.model.learn(second))
    board.step()

    assert "The document spec has changed." in first.asked("executor")[0].raw
    assert (board.task("FN-2")["status"], copy["priority"], copy["plan"]) == ("paused", "high", None)
    assert names(board, "FN-2") == ["a.png"] and board.ok("GET", "/tasks/FN-2/documents/spec")["text"] == "Be kind."
    (asked,) = second.asked("planner")
    assert commit in asked.prompt and first.marker in asked.prompt and images(asked)
    assert (follow_up["refines"], board.task("FN-1")["refinedBy"]) == ("FN-1", ["FN-3"])
    assert 'href="/tasks/FN-3"' in board.page("/tasks/FN-1") and 'href="/tasks/FN-1"' in board.page("/tasks/FN-3")


def test_only_tasks_that_are_really_alike_are_hinted_at(board):
    for text in ("Fix the login button on Safari", "Add a dark mode to the settings page", "Café menu crashes"):
        board.add(text=text)
    board.do(board.add(text="Fix the login button on Safari"), "delete")

    def similar(text):
        found = board.client.get("/api/tasks/similar", query_string={"q": text}, headers=BEARER).json
        return [each["id"] for each in found]

    assert similar("Login buttons broken in safari") == ["FN-1"] and similar("cafe menus crashing") == ["FN-3"]
    for other in ("", "Fix the", "Add a logout button", "Add a search box to the settings page", 'NEAR("* OR ^\0'):
        assert similar(other) == []


def test_the_command_line_attaches_writes_copies_and_hints(board, tmp_path, monkeypatch):
    monkeypatch.chdir(board.repo.path)
    (shot := tmp_path / "shot.png").write_bytes(picture())

    def task(*words, status=0):
        result = CliRunner().invoke(main, ["task", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    task("create", "Blue login button", "--attach", shot)
    assert "It looks like FN-1" in task("create", "Make the login button blue").stderr
    assert "shot-2.png" in task("attach", "FN-1", shot).output
    assert task("attachments", "FN-1", "shot.png").stdout_bytes == picture()
    task("document", "write", "FN-1", "spec", "one")
    assert "at revision 1" in task("document", "write", "FN-1", "spec", "two", status=1).output
    task("document", "write", "FN-1", "spec", "two", "--base", 1)
    assert "-one\n+two" in task("document", "diff", "FN-1", "spec").output
    task("document", "restore", "FN-1", "spec", 1)
    assert "FN-3  triage  paused" in task("duplicate", "FN-1").output
    assert task("document", "show", "FN-3", "spec").output == "one\n"
    task("close", "FN-2")
    task("refine", "FN-2", "Darker", "--attach", shot)
    assert "Refines      FN-2\nAttachments  shot.png" in task("show", "FN-4").output
