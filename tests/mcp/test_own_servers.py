import re
import time
from pathlib import Path

import pytest

from fusion.harness.mcp_client.connection import Connection
from fusion.tasks import steering
from tests.sandbox.backends import use
from tests.support import TOKEN, processes_in
from tests.support.model import Script, bash, call, done, plan

SERVER = Path(__file__).parents[1] / "support/mcp_server.py"
KEY = "service-key-4f9a1c"
FINISH = [bash("echo new > a.txt"), done()]


def serve(board, fillers=0, *arguments, **more):
    command = ["python", str(SERVER), str(fillers), *arguments]
    board.set(mcpServers={"own": {"command": command, **more}}, readablePaths=[str(SERVER)])


def warnings(board, task_id):
    return [each["text"] for each in board.ok("GET", f"/tasks/{task_id}/logs") if each["title"] == "Warning"]


def test_a_servers_tools_stand_beside_the_built_in_ones_and_its_failures_are_told(board):
    serve(board)
    calls = [call("mcp__own__bash", body="hi"), call("mcp__own__bash", body="hi", times=200_000)]
    script = Script([*calls, call("mcp__own__bash"), call("mcp__own__crash"), call("mcp__own__crash"), *FINISH])

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert script.told("executor", 1) == "echo hi" and 29_000 < len(script.told("executor", 2)) < 31_000
    assert "body" in script.told("executor", 3)
    assert "exit code 7" in script.told("executor", 4) and "out of cheese" in script.told("executor", 5)
    assert all(re.fullmatch(r"[a-z][\w-]{,63}", name) for name in script.asked("executor")[0].tools)
    assert "mcp_" not in script.asked("planner")[0].raw + script.asked("reviewer")[0].raw


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_server_reads_the_worktree_beside_commands_that_never_see_its_key(board, monkeypatch, backend):
    use(backend, monkeypatch)
    monkeypatch.setenv("REAL_KEY", KEY)
    serve(board, 0, "${FUSION_WORKTREE}", env={"SERVICE_KEY": "${REAL_KEY}"})
    script = Script(
        [
            bash(f"env; echo fresh > a.txt; git status --short; touch {board.project.folder}/mcp/own/planted"),
            call("mcp__own__look", file="a.txt"),
            lambda asked: call(next(name for name in asked.tools if "key_report" in name)),
            done(),
        ]
    )

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "?? a.txt" in script.told("executor", 1) and not (board.project.folder / "mcp/own/planted").exists()
    assert script.told("executor", 2) == "fresh\n written=False"
    assert script.told("executor", 3) == f"{len(KEY)} characters: ${{REAL_KEY}}"
    assert KEY not in script.asked("executor")[-1].raw and not processes_in(board.project.folder, "python")


def test_many_tools_are_listed_by_name_and_described_on_demand(board):
    serve(board, 60, agents=["planner"])
    name = "mcp__own__filler_7"
    asks = [call("mcp_describe", tools=[name]), call("mcp_call", tool=name, arguments={"body": "hi"}), plan()]
    script = Script(FINISH, asks)

    board.settle(board.add(script))

    first = script.asked("planner")[0]
    assert name in first.raw and "Long words" not in first.raw
    assert "Long words" in script.told("planner", 1) and script.told("planner", 2) == "echo hi"
    assert "mcp_call" not in script.asked("executor")[0].tools


OLDER_SERVER = r"""
import json, sys
RESULTS = {
    "initialize": {"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": {"name": "old", "version": "1"}},
    "tools/list": {"tools": [{"name": "cut", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "half \ud83d"}]},
}
for asked in map(json.loads, sys.stdin):
    result = RESULTS.get(asked["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def test_a_server_of_the_first_protocol_version_is_understood_even_with_broken_text(board):
    board.set(mcpServers={"old": {"command": ["python", "-c", OLDER_SERVER]}})

    board.settle(board.add(script := Script([call("mcp__old__cut"), *FINISH])))

    assert script.told("executor", 1) == "half ?"


def test_servers_that_do_not_start_give_warnings_and_the_task_lands(board):
    servers = {
        "absent": {"command": ["no-such-program"]},
        "silent": {"command": ["sleep", "60"], "timeout": 1},
        "keyless": {"command": ["true"], "env": {"KEY": "${UNSET_KEY}"}},
        "odd": {"url": "not a url"},
    }
    board.set(mcpServers=servers)
    running = []
    task_id = board.add(Script([lambda asked: running.extend(board.sleepers()) or FINISH[0], done()]))

    assert board.settle(task_id)["outcome"] == "landed" and not running
    causes = ("UNSET_KEY is not set", "no-such-program: not found", "no answer in 1 second", "odd failed")
    for cause, warning in zip(causes, warnings(board, task_id), strict=True):
        assert cause in warning


def test_a_slow_call_times_out_and_the_server_goes_on(board, monkeypatch):
    ready = Connection.wait_until_ready
    monkeypatch.setattr(Connection, "wait_until_ready", lambda self: ready(self) or setattr(self, "timeout", 2))
    serve(board)
    script = Script([call("mcp__own__hang"), call("mcp__own__bash", body="hi"), *FINISH])

    board.settle(board.add(script))

    assert "no answer in 2 seconds" in script.told("executor", 1) and script.told("executor", 2) == "echo hi"


def test_pausing_ends_a_call_at_once_and_it_is_not_repeated(board):
    serve(board)
    calls, task_id = board.project.folder / "mcp/own/calls", board.add(Script([call("mcp__own__hang"), *FINISH]))
    board.run_until(calls.exists)

    started = time.monotonic()
    steering.pause(task_id)
    board.settle()

    assert time.monotonic() - started < 10 and not processes_in(board.project.folder, "python")
    steering.unpause(task_id)
    assert board.settle(task_id)["outcome"] == "landed" and calls.read_text() == "x"


def test_a_server_at_a_url_gets_its_headers(server, monkeypatch):
    monkeypatch.setenv("BOARD_KEY", TOKEN)
    server.start(testCommand="true")
    good = {"url": f"{server.url}/mcp", "headers": {"Authorization": "Bearer ${BOARD_KEY}"}}
    server.set(mcpServers={"board": good, "refused": {"url": good["url"]}})
    script = Script([call("mcp_call", tool="mcp__board__task_list"), *FINISH])

    server.reaches(task_id := server.add(script), "done", seconds=60)

    assert '"id":"FN-1"' in script.told("executor", 1)
    assert ["HTTP 401" in each for each in warnings(server, task_id)] == [True]


@pytest.mark.parametrize("given", [{}, {"command": ["x"], "url": "http://localhost"}])
def test_a_server_needs_a_command_or_a_url(board, given):
    status, reply = board.call("PUT", "/api/settings", {"mcpServers": {"own": given}})

    assert status == 400 and "either a command or a url" in reply["error"]
