"""`fusion serve` as a process."""

import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import simple_websocket

from tests.support import REAL_ENVIRONMENT, processes_in, until
from tests.support.model import Script, bash, call, done, review, writes

ROOT = Path(__file__).parents[1]


def socket_to(server, page="/", **headers):
    headers = {"Authorization": f"Bearer {server.token}", **headers}
    return simple_websocket.Client.connect(f"ws://127.0.0.1:{server.port}/live?page={page}", headers=headers)


def test_a_killed_server_takes_its_commands_along_and_resumes_from_the_last_turn(server, sandbox):
    server.start(testCommand="true")
    script = Script([bash("echo one > a"), bash("sleep 60"), bash("cat a"), done()])
    server.add(script)
    until(lambda: processes_in(server.folder))
    server.kill()
    until(lambda: not processes_in(server.folder), seconds=5)
    assert "not running" in server.cli("task", "show", "FN-1").stdout
    server.start()

    assert [server.reaches("FN-1", "done")["commit"]] == server.repo.landed("FN-1")
    assert [asked.turn for asked in script.asked("executor")] == [0, 1, 2, 3] and len(script.asked("planner")) == 1
    assert "interrupted" in script.told("executor", 2) and script.told("executor", 3) == "one\n"


def test_the_cli_wakes_a_running_server_and_follows_the_task_to_its_end(server):
    server.start(testCommand="true")
    server.cli("task", "create", server.model.learn(writes("a")))
    followed = server.cli("task", "logs", "FN-1", "--follow").stdout

    assert followed.count("[executor] bash") == 1 and "Landed as" in followed.splitlines()[-1]


def test_work_queued_without_a_server_runs_when_app_py_starts_one(server):
    server.cli("project", "add")
    server.cli("settings", "requirePlanApproval", "true")
    queued = json.loads(server.cli("task", "create", server.model.learn(writes("a")), "--json").stdout)
    server.command = [sys.executable, str(ROOT / "app.py")]

    assert queued["status"] == "queued"
    assert server.start().reaches("FN-1", "waiting")["actions"] == ["approve-plan"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly_and_tells_pages_to_reconnect(server, number):
    server.start(testCommand="true").add(Script([bash("sleep 60")]))
    until(lambda: processes_in(server.folder))
    page = socket_to(server)
    assert "FN-1" in page.receive(10)
    server.process.send_signal(number)

    assert server.process.wait(10) == 0
    first, last = server.log.splitlines()
    assert re.fullmatch(r".* INFO Diagnostics: uptime=\d+s memory=[\d.]+MB threads=\d+ .*", first)
    assert re.fullmatch(r".* INFO Stopping: uptime=\d+s .* queue=running:1,due:\d+,scheduled:\d+,blocked:\d+", last)
    until(lambda: not page.connected and not processes_in(server.folder))
    assert page.close_reason == 1012


def test_a_request_that_never_ends_does_not_get_the_worker_killed(server):
    server.start()
    with socket.create_connection(("127.0.0.1", server.port)) as stalled:
        stalled.sendall(b"GET /api/health HTTP/1.1\r\n")
        server.ok("GET", "/health")
        server.process.terminate()

        assert server.process.wait(10) == 0 and len(server.log.splitlines()) == 2


def test_a_second_server_on_the_folder_is_refused_and_so_is_a_restore(server):
    server.start().add(column="done")
    backup = json.loads(server.cli("backup", "--json").stdout)["path"]

    assert "already running" in server.cli("serve", "--port", "0").stderr
    assert "Stop it first" in server.cli("restore", backup).stderr
    assert server.ok("GET", "/diagnostics")["queue"]["schedule"]["scheduled"] == 1


def test_no_command_touches_what_a_killed_newer_version_left(server, tmp_path):
    server.start()
    with closing(sqlite3.connect(tmp_path / "data/fusion.db", isolation_level=None)) as raw:
        raw.execute("INSERT INTO schema_migration (name, applied) VALUES ('9999_future', '2099-01-01')")
    server.kill()
    files = [tmp_path / "data/fusion.db", tmp_path / "data/fusion.db-wal"]
    before = [file.read_bytes() for file in files]

    for words in (["serve", "--port", "0"], ["task", "list"], ["backup"], ["export"], ["doctor"]):
        done = server.cli(*words)
        assert done.returncode == 1 and "A newer Fusion" in done.stdout + done.stderr
    assert [file.read_bytes() for file in files] == before and before[1]


def test_the_audit_page_follows_changes_and_diagnostics_count_it(server):
    page = socket_to(server.start(), "/audit?task=FN-1")
    assert "No changes match" in page.receive(10)
    server.add(column="done")

    until(lambda: "Created." in page.receive(10))  # The inbox's count can come first, in a message of its own.
    assert server.ok("GET", "/diagnostics")["livePages"] == 1


def test_the_websocket_has_the_same_guard_as_the_pages(server):
    server.start()
    for headers in ({"Authorization": "Bearer wrong"}, {"Origin": "http://other.example"}):
        with pytest.raises(simple_websocket.ConnectionError):
            socket_to(server, **headers)


def test_what_keeps_it_from_starting_is_said_in_a_sentence(server, tmp_path):
    assert "not a git checkout" in server.cli("serve", "--port", "0", "--repo", str(tmp_path / "home")).stderr
    server.start()
    elsewhere = {**os.environ, "FUSION_HOME": str(tmp_path / "elsewhere")}

    assert "another --port" in server.cli("serve", "--port", str(server.port), env=elsewhere).stderr


def test_the_demo_lands_its_tasks_says_that_it_is_scripted_and_leaves_nothing(server, sandbox, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(server.folder))
    server.launch("fusion", "demo", "--pace", "0")
    own = server.add(text="Something of my own")

    assert [server.reaches(each, "done")["outcome"] for each in ("FN-4", own)] == ["landed"] * 2
    assert "REVISE" in [each["verdict"] for each in server.ok("GET", "/tasks/FN-2/reviews")]
    assert False in [each["passed"] for each in server.ok("GET", "/tasks/FN-3/checks")]
    server.reaches("FN-5", "waiting")
    server.do("FN-5", "comments", text="Yes")
    assert server.reaches("FN-5", "done")["outcome"] == "landed"
    assert all(
        "model is a script" in server.call("GET", page)[1] for page in ("/", "/tasks/FN-1", "/settings", "/login")
    )
    server.process.terminate()
    server.process.wait(10)
    assert not list(server.folder.glob("fusion-demo-*")) and not (server.folder / "data").exists()


def test_a_wheel_holds_all_that_it_needs_outside_the_checkout(server, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", str(tmp_path)]
    subprocess.run(build, cwd=ROOT, env=REAL_ENVIRONMENT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    (tmp_path / "site/fusion/static/css/mark.css").write_text("/* from the wheel */")
    server.start(testCommand="true")

    assert server.reaches(server.add(writes("a")), "done")["outcome"] == "landed"
    assert "FN-1" in server.call("GET", "/")[1] and "from the wheel" in server.call("GET", "/static/fusion.css")[1]


def test_a_restart_resumes_a_review_and_leaves_a_waiting_card_as_it_was(server):
    release = threading.Event()
    server.start(testCommand="true", autoMerge=False)
    waiting = server.reaches(server.add(writes("a")), "waiting")
    script = writes("b", reviewer=[call("read", path="b"), lambda asked: release.wait(30) and review("APPROVE")])
    server.add(script)
    until(lambda: len(script.asked("reviewer")) == 2)
    server.kill()
    release.set()

    assert server.start().reaches("FN-2", "waiting")["actions"][0] == "merge"
    assert [asked.turn for asked in script.asked("reviewer")] == [0, 1, 1] and server.task("FN-1") == waiting


def test_a_move_of_the_target_that_outlives_a_killed_server_is_waited_for(server):
    repo = server.repo
    repo.commit({".gitattributes": "a filter=slow\n"})
    server.start(testCommand="true", autoMerge=False).reaches(server.add(writes("a")), "waiting")
    in_checkout = f'[ "${{GIT_WORK_TREE:-{repo.path}}}" = {repo.path} ]'
    repo.git("config", "filter.slow.smudge", f"while {in_checkout} && ! test -e .git/go; do sleep 0.1; done; cat")
    server.do("FN-1", "merge")
    until(lambda: processes_in(repo.path))
    server.kill()
    server.start().reaches("FN-1", "running")

    assert server.refused("FN-1", "close") == (409, "LANDING")
    (repo.path / ".git/go").touch()
    assert [server.reaches("FN-1", "done")["commit"]] == repo.landed("FN-1")


def test_the_process_that_stays_as_master_imports_neither_the_database_nor_the_app():
    code = "import sys, fusion.cli.serve; print(*{'peewee', 'flask', 'pydantic', 'git'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code]) == b"\n"
