import json
import signal

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from simple_websocket import Client, ConnectionError

from fusion.cli import main
from fusion.harness import providers
from fusion.sandbox import choice
from fusion.workbench import terminals
from fusion.workbench.scrollback import Scrollback
from tests.support import TOKEN, processes_in, until


def answers(terminal, keys, expected):
    terminal.type(keys.encode())
    try:
        until(lambda: expected in terminal.output.text())
    except AssertionError:
        raise AssertionError(terminal.output.text()) from None


def opened(board, **where):
    return terminals.sessions.find(board.ok("POST", "/terminals", where)["id"])


def test_a_shell_has_job_control_and_no_keys_and_in_a_worktree_is_sandboxed_and_ends_with_it(bench, monkeypatch):
    for provider in providers.PROVIDERS.values():
        for name in provider.key_variables:
            monkeypatch.setenv(name, TOKEN)
    monkeypatch.setenv("SHELL", "/bin/bash")
    bench.set(passEnv=["OPENAI_API_KEY"])
    shells = [opened(bench)]
    for name in (name for name in ("bubblewrap", "Landlock") if not choice.BACKENDS[name].problem()):
        with monkeypatch.context() as patch:
            patch.setenv("FUSION_SANDBOX", name)
            shells.append(opened(bench, task="FN-1"))
        answers(shells[-1], "echo up$((1 + 1))\n", "up2")  # Landlock replaces a file that bubblewrap mounts.
    for shell in shells:
        shell.resize(91, 17)
        answers(shell, f"echo keys=$(env | grep -c {TOKEN}) $(stty size) $TERM\n", "keys=0 17 91 xterm-256color")
        seen = f"echo checkout=$(cat {bench.repo.path}/README.md 2>/dev/null).\n"
        answers(shell, seen, "checkout=." if shell.sandboxed else "checkout=# Sample.")
        answers(shell, "sh -c 'echo a$((1 + 1)); exec sleep 600'\n", "a2")
        answers(shell, "\x1a", "Stopped")
        answers(shell, "kill -9 %1; sh -c 'echo b$((1 + 1)); exec sleep 600'\n", "b2")
        shell.type(b"\x03")
        until(lambda: not processes_in(shell.spot.folder))  # noqa: B023
        answers(shell, "echo code=$?\n", "code=130")
    assert [shell.sandboxed for shell in shells[:2]] == [False, True]
    assert "Your own shell" in bench.page("/workbench/terminal")
    assert "Sandboxed" in bench.page("/workbench/terminal?task=FN-1")

    shells[1].type(b"setsid nohup sleep 600 >/dev/null 2>&1\n")
    until(bench.sleepers)
    bench.do("FN-1", "merge")
    assert bench.settle("FN-1")["outcome"] == "landed"
    assert not bench.sleepers() and [each["task"] for each in bench.ok("GET", "/terminals")] == [None]
    trail = [event["text"] for event in bench.ok("GET", "/audit?area=process&task=FN-1") if "terminal" in event["text"]]
    assert trail[0] == f"Opened terminal {shells[1].id} in {bench.worktree('FN-1')}, sandboxed"
    assert trail[-1].startswith("Ended terminal")

    monkeypatch.setattr(terminals.sessions, "_most", 1)
    assert bench.call("POST", "/api/terminals", {})[1]["code"] == "TOO_MANY"
    assert bench.call("POST", "/api/terminals", {"task": "FN-1"})[1]["code"] == "NO_WORKTREE"


def test_scripts_are_saved_run_and_removed_through_the_api_and_the_command_line(bench):
    def fusion(*words):
        return CliRunner().invoke(main, ["script", *words])

    command = "printf '\\e[31m%s\\n' \"$(cat a)\" >&2; exit 4"
    assert fusion("add", "show", command).exit_code == 0
    assert bench.call("POST", "/api/scripts", {"name": "show", "command": "true"})[1]["code"] == "NAME_TAKEN"
    for name, text in (("../x", "true"), ("x", " "), ("x", "a\0"), ("x" * 41, "true")):
        assert bench.call("POST", "/api/scripts", {"name": name, "command": text})[0] == 400
    assert json.loads(fusion("list", "--json").output) == [{"name": "show", "command": command}]

    ran = fusion("run", "show", "--task", "FN-1")
    assert (ran.exit_code, ran.output) == (4, "new\n")
    for _ in range(2):
        terminal = terminals.sessions.find(bench.ok("POST", "/scripts/show/run", {"task": "FN-1"})["id"])
        terminal.wait()
    assert [(each["name"], each["exitCode"]) for each in bench.ok("GET", "/terminals")] == [("show", 4)]
    assert bench.ok("GET", f"/terminals/{terminal.id}")["output"] == "new\n"

    bench.ok("POST", "/scripts", {"name": "show", "command": "<i>", "replace": True})
    assert "<code>&lt;i&gt;</code>" in bench.page("/workbench/terminal")
    assert fusion("remove", "show").exit_code == 0 and bench.ok("GET", "/scripts") == []
    assert "no script show" in fusion("run", "show").output


@given(st.lists(st.binary(max_size=30), max_size=8), st.integers(0, 250))
def test_scrollback_gives_the_stream_from_where_it_says(chunks, position):
    scrollback, stream = Scrollback(40), b"".join(chunks)
    for chunk in chunks:
        scrollback.add(chunk)
    start, data = scrollback.read(position, 1000)

    assert data == stream[start:] and len(data) <= 40
    assert (start == position) == (len(stream) - 40 <= position <= len(stream))


def test_the_socket_is_guarded_and_paced_and_sessions_end_with_the_server(server):
    def connect(terminal, **headers):
        return Client.connect(
            f"ws://127.0.0.1:{server.port}/workbench/terminal/{terminal['id']}/socket", headers=headers
        )

    def drain(ws):
        return sum(len(each) for each in iter(lambda: ws.receive(0.3), None) if isinstance(each, bytes))

    signed = {"Authorization": f"Bearer {TOKEN}"}
    server.start()
    server.ok("POST", "/scripts", {"name": "here", "command": "echo $PWD $FUSION_TOKEN; exit 5"})
    ran = server.cli("script", "run", "here")
    assert (ran.returncode, ran.stdout) == (5, f"{server.repo.path}\n")

    terminal = server.ok("POST", "/terminals", {})
    for headers, status in (({}, 401), ({**signed, "Origin": "http://127.0.0.1:1"}, 403)):
        with pytest.raises(ConnectionError) as refused:
            connect(terminal, **headers)
        assert refused.value.status_code == status
    ws = connect(terminal, **signed)
    ws.send(b"setsid sleep 600 & yes\n")
    got = 0
    while got < terminals.WINDOW:
        got += drain(ws)
    assert got < 2 * terminals.WINDOW
    ws.send('{"size": [0, 0]}')
    assert "columns" in json.loads(ws.receive(30))["problem"]
    ws.send(json.dumps({"drawn": got}))
    until(lambda: drain(ws))

    others = [connect(terminal, **signed) for _ in range(16)]
    until(lambda: any(not each.connected for each in others))
    assert server.call("GET", "/api/health")[0] == 200
    until(lambda: processes_in(server.repo.path))
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0 and "Traceback" not in server.log
    until(lambda: not processes_in(server.repo.path) and not processes_in(server.repo.path, "yes"))

    server.kill()
    server.start()
    server.ok("POST", "/scripts", {"name": "stay", "command": "trap '' HUP; setsid sleep 600 & wait"})
    server.ok("POST", "/scripts/stay/run", {})
    until(lambda: processes_in(server.repo.path))
    server.kill()
    until(lambda: not processes_in(server.repo.path))
