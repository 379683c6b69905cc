"""How commands end and what is kept of their output, with a sandbox and without."""

import os
import pickle
import subprocess
import sys
import threading

import pytest

from fusion.sandbox import choice
from fusion.stop import Stopped
from tests.sandbox.backends import SANDBOXES, under
from tests.support import processes_in, until

everywhere = under(*SANDBOXES, "none")
STUBBORN = "trap '' TERM HUP; (setsid sleep 60 &); sleep 60"
SERVER = """
import os, pickle, sys
from fusion.sandbox import choice, shell
from fusion.stop import Stop
if "FUSION_SANDBOX" not in os.environ:
    choice.in_force = lambda: choice.InForce(None, "none is installed")
policy, script = pickle.load(sys.stdin.buffer)
sys.stdout.buffer.write(shell.Shell(policy, Stop(), True).run(script, 60).output.encode())
"""


def server_running(policy, script, **env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-c", SERVER], env=os.environ | env, **pipes)
    server.stdin.write(pickle.dumps((policy, script)))
    server.stdin.close()
    return server


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@everywhere
def test_a_stop_ends_even_a_detached_grandchild_and_no_one_else(shell, bystander):
    confined = shell()
    worktree = confined.policy.worktree
    threading.Thread(target=lambda: until(lambda: len(processes_in(worktree)) == 2) and confined.stop.request()).start()

    with pytest.raises(Stopped):
        confined.run(STUBBORN, 30)
    assert not processes_in(worktree) and bystander.poll() is None


@everywhere
def test_a_timeout_ends_them_all(shell):
    confined = shell()

    assert confined.run(STUBBORN, 0.5).exit_code is None and not processes_in(confined.policy.worktree)


@everywhere
def test_what_a_finished_command_left_running_is_gone_when_it_returns(shell):
    confined = shell()
    done = confined.run("(setsid sh -c 'sleep 60 & touch up; wait' &); until test -e up; do :; done; exit 3", 30)

    assert done.exit_code == 3 and not processes_in(confined.policy.worktree)


@under("bubblewrap", "landlock", "none")
def test_a_killed_server_leaves_no_process_and_no_scratch_folder(shell, bystander, tmp_path):
    policy, scratch = shell().policy, tmp_path / "scratch"
    git_link = (policy.worktree / ".git").read_text()
    scratch.mkdir()
    with server_running(policy, STUBBORN, TMPDIR=str(scratch)) as server:
        until(lambda: len(processes_in(policy.worktree)) == 2)
        server.kill()

    until(lambda: not processes_in(policy.worktree) and not any(scratch.iterdir()), seconds=5)
    assert (policy.worktree / ".git").read_text() == git_link and bystander.poll() is None


def test_outside_processes_cannot_be_signalled_unless_it_is_said_that_they_can(shell, bystander):
    said = any("can signal" in each for each in choice.in_force().limits)

    assert shell().run(f"kill -0 {bystander.pid}", 10).ok is said


@everywhere
def test_signals_act_as_in_any_shell(shell):
    confined = shell()

    assert confined.run("yes | head -1; cat", 10).output == "y\n"
    assert confined.run("kill -TERM $$", 10).exit_code == 143


@everywhere
def test_a_flood_of_output_keeps_its_start_and_end_as_readable_text(shell):
    done = shell().run(r"printf 'start\0\377\033[31m'; head -c 5000000 /dev/zero | tr '\0' x; echo end; exit 7", 30)

    assert done.output.startswith("start\ufffdxx") and done.output.endswith("xxend\n")
    assert len(done.output) < 31_000 and "bytes left out" in done.output and done.exit_code == 7


@everywhere
def test_the_longest_command_runs(shell):
    assert shell().run(f"echo {'x' * 99_000} | wc -c", 10).output == "99001\n"


@under("bubblewrap", "landlock", "none")
def test_a_server_in_a_locale_that_is_not_utf8_runs_commands_in_one_that_is(shell, monkeypatch):
    for name, value in {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    with server_running(shell().policy, "word=é漢; echo $word ${#word}") as server:
        assert server.stdout.read().decode() == "é漢 2\n"
