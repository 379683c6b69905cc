import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cli import main
from fusion.memory import backends, memory, passages, recall
from fusion.memory.backends.files import Files
from fusion.memory.backends.protocol import Root
from fusion.registry import Registry
from fusion.store.database import db
from tests.memory.support import found, put, read, refusal

QMD = """#!/bin/sh
echo "$@" >> "$QMD_CONFIG_DIR/calls"
echo "Warning: 2 documents (100%) need embeddings." >&2
test "$3" = update || echo '[{"docid": "#2b7b62", "score": 1, "file": "qmd://memory/my notes.md", "line": 1}]'
"""


def test_a_file_is_saved_out_of_gits_sight_with_its_earlier_versions_and_never_over_an_unseen_edit(board):
    board.repo.commit({".fusion/skills/a/SKILL.md": "a"})
    assert read(board) == "" and recall.digest(board.project, 100) == "" and found(board, "tabs") == []
    assert "Write down what agents should know" in board.page("/memory")
    assert not (board.repo.path / ".fusion/memory").exists()

    first = board.ok("PUT", "/memory", {"content": "- Use tabs <b>."})
    board.repo.write({".fusion/skills/b/SKILL.md": "b"})
    assert first["content"] == "- Use tabs <b>." and "tabs &lt;b&gt;" in board.page("/memory")
    assert board.repo.git("status", "--porcelain", "-uall") == "?? .fusion/skills/b/SKILL.md"

    path = put(board, "MEMORY.md", "\ufeff# Rules\r\n\r\n- Use spaces.\r\n")
    path.chmod(0o600)
    assert read(board) == "# Rules\n\n- Use spaces.\n"
    assert refusal(board, "PUT", content="Mine", version=first["version"]) == (409, "MEMORY_CHANGED")
    board.ok("PUT", "/memory", {"content": "One\nTwo\n", "version": board.ok("GET", "/memory")["version"]})
    assert path.read_bytes() == b"\xef\xbb\xbfOne\r\nTwo\r\n" and path.stat().st_mode & 0o777 == 0o600

    assert refusal(board, "PUT", content="é" * 600_000) == (413, "MEMORY_OVER_QUOTA")
    assert refusal(board, "PUT", content="x", file="../../README.md") == (400, "BAD_FILE_NAME")
    assert refusal(board, "PUT") == (400, "BAD_INPUT")
    assert refusal(board, "GET", f"/versions/{2**70}") == (404, "VERSION_NOT_FOUND")
    (earlier,) = board.ok("GET", "/memory/versions")
    assert board.ok("POST", f"/memory/versions/{earlier['id']}/restore")["content"] == "# Rules\n\n- Use spaces.\n"
    latest = board.ok("GET", "/memory/versions")[0]
    assert board.ok("GET", f"/memory/versions/{latest['id']}")["content"] == "One\nTwo\n"

    def note(number):
        with closing(db):
            return memory.of(board.project).note(f"Note\n# {number % 6}")

    with ThreadPoolExecutor(4) as pool:
        (today,) = set(pool.map(note, range(8)))
    assert sorted(read(board, today).splitlines()[2:]) == [f"- Note # {number}" for number in range(6)]
    assert board.ok("GET", f"/memory/versions?file={today}") == []

    put(board, "2020-01-01.md", "Long ago")
    put(board, "memory-audit.md", "Pruned")
    whole = recall.digest(board.project, 1000)
    assert whole.index("Use spaces") < whole.index("Note # 0") < whole.index("Long ago") and "Pruned" not in whole
    assert recall.digest(board.project, 19) == "[MEMORY.md]\n# Rules"

    def fusion(*words, **more):
        result = CliRunner().invoke(main, ["memory", *words], **more)
        assert result.exit_code == 0, result.output
        return result.output

    fusion("write", input=b"\xef\xbb\xbfFrom a pipe\r\n")
    assert CliRunner().invoke(main, ["memory", "write"], input=b"").exit_code == 1
    fusion("note", "About", "pipes")
    assert fusion("show") == "From a pipe\n" and "MEMORY.md:1\nFrom a pipe" in fusion("search", "pipe")
    assert len(json.loads(fusion("search", "pipe", "--json"))) == 2 and today in fusion("list")
    fusion("restore", fusion("versions").split()[0])
    assert "Use spaces" in fusion("show")
    fusion("run", "compact")
    assert "queued" in fusion("jobs") and fusion("cancel", "compact") and "queued" not in fusion("jobs")


def test_links_and_tracked_files_are_never_written_through(board, tmp_path, monkeypatch):
    outside, folder = tmp_path / "outside", board.repo.path / ".fusion/memory"
    (outside / "memory").mkdir(parents=True)
    (outside / "MEMORY.md").write_text("private words")
    (outside / "memory/MEMORY.md").write_text("private words")
    for link, target in ((folder.parent, outside), (folder, outside), (folder / "MEMORY.md", outside / "MEMORY.md")):
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
        assert refusal(board, "GET") == refusal(board, "PUT", content="x") == (503, "MEMORY_UNAVAILABLE")
        assert "private words" not in str(board.call("GET", "/api/memory/search?q=private"))
        assert recall.digest(board.project, 100) == "" and "never followed" in board.page("/memory")
        link.unlink()
    (folder / ".draft").symlink_to(outside / "MEMORY.md")
    board.ok("PUT", "/memory", {"content": "Shared"})
    assert [each.read_text() for each in outside.rglob("*") if each.is_file()] == ["private words"] * 2
    os.mkfifo(folder / "DREAMS.md")
    assert refusal(board, "GET", "?file=DREAMS.md") == (503, "MEMORY_UNAVAILABLE")

    board.repo.git("add", "--force", ".fusion/memory/MEMORY.md")
    board.repo.commit({})
    assert refusal(board, "PUT", content="x") == (409, "MEMORY_READ_ONLY") and read(board) == "Shared"
    put(board, "old.md", b"caf\xe9")
    assert refusal(board, "PUT", content="x", file="old.md") == (409, "MEMORY_READ_ONLY")
    assert board.repo.git("status", "--porcelain") == "" and board.ok("GET", "/memory/versions") == []

    version = board.ok("PUT", "/memory", {"content": "Seen", "file": "a.md"})["version"]
    monkeypatch.setattr(os, "fsync", lambda descriptor: put(board, "a.md", "Saved at the last moment"))
    assert refusal(board, "PUT", content="x", file="a.md", version=version) == (409, "MEMORY_CHANGED")
    assert read(board, "a.md") == "Saved at the last moment"


def test_search_follows_edits_by_hand_in_every_backend(board, tmp_path, monkeypatch):
    put(board, "MEMORY.md", "# Billing\n\n- Refunds need a key.\n- Café exports are quoted.\n\n数据库迁移要小心\n")
    put(board, "my notes.md", "Exporting refunds is slow.\n\nNothing else.".encode("utf-16"))
    assert found(board, "export refund")[0] == "Exporting refunds is slow." and len(found(board, "billing")) == 3
    assert found(board, 'cafe" OR (NEAR*') == ["- Café exports are quoted."] and found(board, "the") == []
    assert found(board, "迁移") == ["数据库迁移要小心"] and "Refunds need" in board.page("/memory/search?q=key")
    put(board, "MEMORY.md", "- Refunds need a token.")
    put(board, "gone.md", "A token").unlink()
    assert (found(board, "key"), found(board, "token")) == ([], ["- Refunds need a token."])
    (board.project.folder / "memory/index.db").write_text("damaged" * 100)
    assert refusal(board, "GET", "/search?q=token") == (503, "MEMORY_UNAVAILABLE") and found(board, "token")

    board.set(memoryBackend="readonly")
    for method, path, body in (
        ("PUT", "", {"content": ""}),
        ("POST", "/notes", {"text": "x"}),
        ("POST", "/compact", {}),
    ):
        assert refusal(board, method, path, **body) == (409, "MEMORY_READ_ONLY")
    assert found(board, "token") and "Read-only" in board.page("/memory")

    board.set(memoryBackend="mine")
    assert refusal(board, "GET") == (503, "MEMORY_UNAVAILABLE") and recall.digest(board.project, 100) == ""
    elsewhere = Root("other", tmp_path, Path("agents/one"), tmp_path / "cache")
    monkeypatch.setattr(backends, "EVERY", Registry({**backends.EVERY.of(None), "mine": lambda root: Files(elsewhere)}))
    board.ok("PUT", "/memory", {"content": "Elsewhere"})
    assert (tmp_path / "agents/one/MEMORY.md").read_text() == "Elsewhere" and found(board, "elsewhere")

    board.set(memoryBackend="qmd")
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    assert refusal(board, "GET", "/search?q=refunds") == (503, "MEMORY_UNAVAILABLE")
    (programs / "qmd").touch(0o755)
    (programs / "qmd").write_text(QMD)
    assert found(board, "slow refunds") == found(board, "slow refunds") == ["Exporting refunds is slow."]
    query = "--index index query --format json --no-rerank -n 20 lex: slow\nlex: refunds\n"
    assert (board.project.folder / "memory/calls").read_text() == f"--index index update\n{query}{query}"
    (programs / "qmd").write_text("#!/bin/sh\necho 'Database is locked' >&2; exit 1")
    status, reply = board.call("GET", "/api/memory/search?q=refunds")
    assert (status, reply["error"]) == (503, "qmd query failed (exit code 1). Database is locked")


LINES = ["", " ", "# A", "## B", "- one", "- two", "  nested", "1. first", "words", "```", "~~~", "x" * 950, "y " * 500]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_passages_cover_every_line_but_headings_and_change_nothing_around_them(lines):
    text = "\n".join(lines)
    every = passages.of("f", text)
    for each in every:
        assert "\n".join(lines[each.line - 1 :]).startswith(each.text)
    left = passages.without(text, {each.identity for each in every})
    assert all(line.startswith("#") for line in left.split("\n") if line.strip())
    pieces = [each.text for each in passages.short("f", text)]
    assert all(len(piece) <= passages.LONGEST for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join("".join(each.text for each in every).split())

    added = passages.with_items(text, "## B", ["new\nitem"])
    assert passages.with_items(added, "## B", ["new item"]) == added
    rest = [line.strip() for line in added.split("\n") if line.strip() and line not in ("- new item", "## B")]
    assert rest == [line.strip() for line in lines if line.strip() and line != "## B"] and "- new item" in added
