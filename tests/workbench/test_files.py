import os
import stat
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.workbench.files import paths, text
from tests.support import TOKEN
from tests.support.model import writes

SIGNED = {"Authorization": f"Bearer {TOKEN}"}


def at(route, path="", **query):
    return f"/files{route}?{urlencode({'path': path, **query})}"


def refusal(board, method, address, body=None):
    status, reply = board.call(method, f"/api{address}", body)
    return status, reply.get("code")


def save(board, path, words, **query):
    address = at("/content", path, **query)
    return board.call("PUT", f"/api{address}", {"text": words, "version": board.ok("GET", address)["version"]})


@settings(max_examples=60)
@given(st.lists(st.sampled_from([b"\\", b"x", b"5c", b"ff", b"\xff", b"\n", "é".encode(), b"\xc3"])).map(b"".join))
def test_any_name_comes_back_from_its_written_form(name):
    assert paths.on_disk(paths.written(name)) == name and paths.written(name).isprintable()


@settings(max_examples=60)
@given(st.booleans(), st.lists(st.sampled_from(["a", "é", " ", "\n", "\r\n", "\r", "\f", "\u2028"])).map("".join))
def test_saving_unchanged_text_changes_no_byte(bom, words):
    data = words.encode("utf-8-sig" if bom else "utf-8")

    assert text.in_the_manner_of(data, text.for_editing(data)) == data


def test_saving_keeps_the_manner_of_the_file_and_never_overwrites_a_change_made_meanwhile(board):
    file = board.repo.path / "run.bat"
    file.write_bytes(b"\xef\xbb\xbfone\r\ntwo\nthree\r\n")
    file.chmod(0o750)
    opened = board.ok("GET", at("/content", "run.bat"))

    assert opened["text"] == "one\ntwo\nthree\n"
    assert save(board, "run.bat", "zero\none\ntwo\nthree")[0] == 200
    assert file.read_bytes() == b"\xef\xbb\xbfzero\r\none\r\ntwo\nthree\r\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o750

    stale = {"text": "</textarea>mine", "version": opened["version"]}
    assert refusal(board, "PUT", at("/content", "run.bat"), stale) == (409, "FILE_CHANGED")
    page = board.client.post(f"/workbench{at('/edit', 'run.bat')}", data=stale, headers=SIGNED)
    assert page.status_code == 409 and "&lt;/textarea&gt;mine</textarea>" in page.text
    assert b"zero" in file.read_bytes() and board.repo.git("status", "--porcelain") == "?? run.bat"
    assert [event["text"] for event in board.ok("GET", "/audit?area=file")] == ["Saved run.bat"]


def test_nothing_outside_the_folder_or_in_gits_own_is_read_or_written(board, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "private").write_text("kept from the page")
    (board.repo.path / "door").symlink_to(outside)
    (board.repo.path / "leak").symlink_to(outside / "private")

    ways = ("../outside/private", str(outside / "private"), "door/private", r"\x2e\x2e/outside/private", "a\0")
    for path in (*ways, ".git/config", ".GIT/config", ".g\u200cit/config"):
        attempts = [("GET", at(route, path), None) for route in ("", "/content", "/raw")]
        attempts += [("PUT", at("/content", path), {"text": "", "version": ""}), ("DELETE", at("", path), None)]
        attempts += [("POST", at("/rename", path), {"name": "mine"}), ("POST", at(""), {"name": f"{path}2"})]
        attempts += [("POST", at("/rename", "README.md"), {"name": f"{path}2"})]
        assert {refusal(board, *attempt)[0] for attempt in attempts} == {400}, path
    assert refusal(board, "GET", at("/raw", "leak")) == refusal(board, "GET", at("", "door")) == (400, "NOT_FOLLOWED")
    assert refusal(board, "PUT", at("/content", "leak"), {"text": "", "version": ""}) == (400, "NOT_FOLLOWED")
    assert refusal(board, "DELETE", at("", "."))[0] == 400
    assert "kept from" not in board.page(f"/workbench{at('', 'leak')}")

    board.ok("DELETE", at("", "door"))
    assert [(each.name, each.read_text()) for each in outside.iterdir()] == [("private", "kept from the page")]


def test_every_kind_of_file_gets_its_own_answer_and_none_runs_as_a_page(board):
    trap = "<img src=x onerror=alert(1)>"
    kinds = {
        "data.bin": (b"\0\1", "This is not text"),
        "old.txt": (b"caf\xe9", "This is not UTF-8"),
        "huge.log": (b"x" * 500_001, "too large to show"),
        "empty": (b"", "This file is empty"),
        "code.py": (b"def f():\n    pass\n", '<div id="L2"><a href="#L2"'),
        "notes.md": (f"# Title\n{trap}".encode(), "<h1>Title</h1>"),
        "links.md": (b"[x](a/../code.py)", 'href="/workbench/files?projectId=1&amp;path=code.py"'),
        "images.md": (b'![" onerror="x](logo.svg)', 'path=logo.svg" alt="&#34; onerror=&#34;x">'),
        "logo.svg": (b"<svg><script>alert(1)</script></svg>", '<img src="/api/files/raw?'),
        f"{trap} #?%é.html": (trap.encode(), "&lt;img src=x"),
        r"-two\x0alines": (b"found it", "found it"),
    }
    for name, (data, _) in kinds.items():
        (board.repo.path / os.fsdecode(paths.on_disk(name))).write_bytes(data)
    os.mkfifo(board.repo.path / "pipe")

    assert {each["path"] for each in board.ok("GET", "/files")} == {*kinds, "README.md", "pipe"}
    for name, (data, expected) in kinds.items():
        page, raw = board.page(f"/workbench{at('', name)}"), board.client.get(f"/api{at('/raw', name)}", headers=SIGNED)
        assert expected in page and trap not in page and raw.data == data
        assert raw.headers["Content-Disposition"].startswith("attachment") and "html" not in raw.mimetype
        assert raw.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "a pipe" in board.page(f"/workbench{at('', 'pipe')}") and trap not in board.page("/workbench/files")
    assert refusal(board, "GET", at("/raw", "pipe")) == (400, "NOT_A_FILE")
    assert refusal(board, "PUT", at("/content", "old.txt"), {"text": "", "version": ""})[0] == 409


def test_files_are_created_found_renamed_deleted_and_restored_without_replacing_any(board):
    board.repo.write({".gitignore": "build/\n", "build/note.txt": "", "notes/a.txt": "a"})
    board.ok("POST", "/files", {"name": "src/deep/Note.txt"})
    board.ok("POST", "/files", {"name": "docs/"})

    assert [each["path"] for each in board.ok("GET", "/files?q=note")] == ["src/deep/Note.txt", "notes/a.txt"]
    assert [each["path"] for each in board.ok("GET", "/files?limit=2&after=3")] == ["src", ".gitignore"]
    assert refusal(board, "POST", "/files", {"name": "README.md"}) == (409, "FILE_EXISTS")
    assert refusal(board, "POST", at("/rename", "notes/a.txt"), {"name": "README.md"}) == (409, "FILE_EXISTS")
    assert refusal(board, "POST", at("/rename", "notes"), {"name": "notes/more/in"})[0] == 400

    board.ok("POST", at("/rename", "notes"), {"name": "docs/notes"})
    deleted = board.ok("DELETE", at("", "docs"))
    assert not (board.repo.path / "docs").exists() and "Recently deleted" in board.page("/workbench/files")
    board.repo.write({"docs": "in the way"})
    assert refusal(board, "POST", f"/files/deleted/{deleted['id']}/restore") == (409, "FILE_EXISTS")
    (board.repo.path / "docs").unlink()
    board.ok("POST", f"/files/deleted/{deleted['id']}/restore")
    assert (board.repo.path / "docs/notes/a.txt").read_text() == "a" and board.ok("GET", "/files/deleted") == []


def test_a_task_is_edited_only_while_it_stands_still_and_lands_with_the_edit(board):
    task = board.add(writes("work.txt", "by the agent"))
    assert refusal(board, "GET", at("", task=task)) == (404, "NO_WORKTREE")
    board.step_to(task, "land")

    status, reply = save(board, "work.txt", "too soon", task=task)
    assert (status, reply["code"]) == (409, "WORKTREE_IN_USE")
    assert "Pause it to change its files" in board.page(f"/workbench{at('', task=task)}")

    board.do(task, "pause")
    assert save(board, "work.txt", "by hand", task=task)[1]["checkpoint"]
    assert "+by hand" in board.page(f"/api/tasks/{task}/diff")
    board.ok("POST", at("", task=task), {"name": "node_modules/ignored.js"})
    assert save(board, "node_modules/ignored.js", "x", task=task)[1]["checkpoint"] is None

    board.do(task, "unpause")
    assert board.settle(task)["status"] == "done"
    assert board.repo.show("work.txt") == "by hand" and board.repo.files() == ["README.md", "work.txt"]


def test_an_edit_takes_a_task_out_of_a_batch_that_is_being_tested(board):
    first, second = board.add(writes("a.txt")), board.add(writes("b.txt"))
    board.set(autoMerge=False, testCommand="grep -q new a.txt && grep -q new b.txt && sleep 60; true")
    board.settle()
    for task in (first, second):
        board.do(task, "merge")
    (sleeper,) = board.run_until(board.sleepers)

    board.do(second, "pause")
    assert save(board, "b.txt", "by hand", task=second)[0] == 200
    board.do(second, "unpause")
    sleeper.kill()

    assert board.settle(second)["status"] == "done" and board.repo.show("b.txt") == "by hand"
