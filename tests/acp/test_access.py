"""Permission requests, the sandbox, the tools' token, and set-up."""

import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from fusion.repo.repository import Repository
from fusion.repo.worktree import Worktree
from fusion.sandbox import choice
from tests.acp.support import APPROVE, WRITE, said
from tests.support import TOKEN
from tests.support.model import KEY


def test_a_permission_request_waits_on_the_card_without_a_slot_until_it_is_allowed(board, small):
    board.set(acpPermissions="ask")
    task = board.settle(small.add([WRITE, ("wait",)], [WRITE, ("run", "touch other"), ("wait",)]))
    assert (task["status"], task["reason"]) == ("waiting", f"The executor asks for permission: execute {WRITE[1]}")
    assert not board.engine.busy_with and not (board.worktree(task["id"]) / "made.txt").exists()
    assert f"/tasks/{task['id']}/allow" in board.page("/")

    board.do(task["id"], "allow")

    assert board.settle(task["id"])["reason"].endswith("touch other")
    assert board.repo.show("made.txt", "fusion/fn-1") == "new" and "It is allowed" in small.heard("prompt")[1]


def test_a_message_refuses_the_request(board, small):
    board.set(acpPermissions="ask")
    task_id = board.settle(small.add([WRITE, ("wait",)], []))["id"]

    board.do(task_id, "comments", text="Leave that file alone")
    board.settle()

    assert "not allowed" in small.heard("prompt")[1] and small.heard("prompt")[1].endswith("Leave that file alone")


def test_deny_refuses_its_own_tools_but_not_fusions(board, small):
    board.set(acpPermissions="deny")

    task = board.settle(small.add([WRITE, ("tool", "log_progress", {"note": "Refused"})]))

    assert not (board.worktree(task["id"]) / "made.txt").exists() and "Refused" in board.timeline(task["id"])
    assert any("acpPermissions is deny" in note for note in said(task["id"], "note"))


def test_the_chosen_mode_is_set_and_one_that_it_lacks_is_an_error(board, small):
    small.install(mode="careful")
    board.settle(small.add([WRITE]))
    small.install(mode="bold")

    assert small.heard("mode") == ["careful"]
    assert "has no mode bold" in board.settle(small.add([WRITE]))["reason"]


@pytest.mark.usefixtures("sandbox")
def test_it_gets_its_login_but_no_key_and_none_of_the_users_files(board, small, monkeypatch):
    monkeypatch.setenv("SAMPLE_COLOUR", "teal")
    board.set(passEnv=["OPENAI_API_KEY", "FUSION_TOKEN", "SAMPLE_COLOUR"])
    (Path.home() / "diary").write_text("private words")
    (small.login / "login").write_text("its own")

    task = board.settle(small.add([("run", f"env; cat ~/.small/login {Path.home()}/diary"), WRITE]))

    seen = small.heard("output")[0]
    assert "teal" in seen and "its own" in seen
    assert not any(secret in seen for secret in (KEY, TOKEN, "private words"))
    assert "small is billed through its own login or settings." in said(task["id"], "note")


@pytest.mark.usefixtures("sandbox")
def test_a_presets_settings_are_read_only_except_under_landlock(board, small):
    small.install("claude", loginPaths=["~/.small", "~/.claude"], mode="careful")
    board.set(executorModel="acp:claude")

    board.settle(small.add([("run", "cd ~/.claude; echo x > settings.json; echo x > hooks/a; echo x > login"), WRITE]))

    written = {
        path.name for path in (Path.home() / ".claude").rglob("*") if path.is_file() and path.read_text() == "x\n"
    }
    assert written == ({"login", "settings.json", "a"} if choice.in_force().name == "Landlock" else {"login"})


def test_the_home_folder_is_no_login_path(board, small):
    small.install(loginPaths=["~/"])

    assert "cannot have ~/ in its loginPaths" in board.settle(small.add([WRITE]))["reason"]


@pytest.mark.usefixtures("sandbox")
def test_a_reviewer_reads_a_checkout_of_its_own_and_changes_nothing(board, small):
    board.set(reviewerModel="acp:small")
    places = f"made.txt {board.worktree('FN-1')}/made.txt {board.project.folder}/cache/made.txt"
    meddle = ("run", f"cat made.txt; for place in {places}; do echo changed > $place; done")

    board.settle(small.add([WRITE], submit_review=[[APPROVE], [meddle, APPROVE]]))

    assert small.heard("output")[-1].startswith("new\n") and board.repo.show("made.txt") == "new"
    assert not (board.project.folder / "cache/made.txt").exists() and "reading" not in board.repo.git(
        "worktree", "list"
    )


def test_a_checkout_left_by_a_killed_server_goes_with_its_task(board, small):
    task_id = small.add([WRITE])
    (left := Worktree(Repository(board.project), board.worktree(f"reading-{task_id}"))).create("main")

    board.ok("DELETE", f"/tasks/{task_id}")
    board.settle()

    assert not left.path.exists() and "reading" not in board.repo.git("worktree", "list")


def test_the_tools_need_a_token_that_ends_with_the_attempt(board, small):
    def post(token):
        headers = {"Authorization": token, "Content-Type": "application/json", "Accept": "application/json"}
        ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        with urllib.request.urlopen(urllib.request.Request(server["url"], ping, headers), timeout=10) as response:
            return response.status

    task_id = small.add([("wait",)])
    board.run_until(lambda: small.heard("waiting"))
    ((server,),) = small.heard("servers")
    token = server["headers"][0]["value"]
    assert post(token) == 200
    with pytest.raises(urllib.error.HTTPError, match="401"):
        post(f"Bearer {TOKEN}")

    board.do(task_id, "pause")
    board.settle()

    with pytest.raises(urllib.error.URLError, match="refused"):
        post(token)


def test_set_up_offers_tests_and_saves_an_installed_agent(board, small, tmp_path, monkeypatch):
    def submit(path):
        headers = {"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"}
        return board.client.post(path, data={"provider": "acp", "name": "small"}, headers=headers).text

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/codex-acp").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert all(f'<option value="{name}"' in board.page("/setup") for name in ("codex", "small"))

    assert "acp:small answered." in submit("/setup/model/test")
    small.script(ready=[[("fail", -32000, "Authentication required")]])
    assert "is not logged in" in submit("/setup/model/test")
    submit("/setup/model")
    assert "Using <code>acp:small</code>" in board.page("/setup")


def test_the_protocols_libraries_are_not_imported_until_an_agent_runs():
    loaded = "import sys, fusion.wiring; print([each for each in ('acp', 'mcp', 'uvicorn') if each in sys.modules])"

    assert subprocess.check_output([sys.executable, "-c", loaded], text=True) == "[]\n"
