"""What an agent's commands and file tools can reach. Every target here is a file or a server that the test made."""

import os
import socket
import sys
import threading
from pathlib import Path

import pytest

from fusion.errors import BadInput
from fusion.repo.branch import TaskBranch
from fusion.sandbox.policy import policy_for
from fusion.sandbox.shell import Shell
from fusion.stop import Stop, Stopped
from fusion.store.home import home
from fusion.store.settings import Settings
from fusion.tasks.configuration import add_project
from tests.support import processes_in, until


@pytest.fixture
def shell(database, sandbox, repo):
    def make(network=False, task="FN-1", **settings):
        project = add_project(str(repo.path))
        branch = TaskBranch(project, task, "main")
        branch.start("main")
        worktree = branch.worktree
        policy = policy_for(project, Settings(**settings), worktree.path, worktree.public_config, network=network)
        return Shell(policy, Stop(), allow_unsandboxed=False)

    return make


@pytest.fixture
def private(repo, database):
    files = [
        Path.home() / ".ssh/id_test",
        Path.home() / ".cargo/credentials.toml",
        home() / "token",
        repo.path / ".env",
    ]
    for path in files:
        path.parent.mkdir(exist_ok=True)
        path.write_text("private-words")
    return files


def test_private_files_cannot_be_read_by_shell_by_file_tool_or_through_a_link(shell, private):
    confined = shell()
    for path in private:
        assert "private-words" not in confined.run(f"ln -sf {path} link; cat {path} link", 10).output
        for name in (str(path), "link", os.path.relpath(path, confined.policy.worktree)):
            with pytest.raises(BadInput):
                confined.policy.readable(name)


def test_only_the_worktree_and_the_cache_keep_what_is_written(shell, repo):
    other, confined = shell(task="FN-2").policy.worktree, shell()
    worktree, git_link = confined.policy.worktree, (confined.policy.worktree / ".git").read_text()
    outside = [repo.path / "stray", repo.path / ".git/hooks/post-merge", Path.home() / ".profile", other / "stray"]
    confined.run("; ".join(f"echo x > {path}" for path in [*outside, ".git", "mine", "$XDG_CACHE_HOME/mine"]), 10)

    assert [path for path in outside if path.exists()] == []
    assert (worktree / ".git").read_text() == git_link
    assert (worktree / "mine").exists() and (home() / "projects/1/cache/mine").exists()
    (worktree / "out").symlink_to(repo.path)
    for name in (*map(str, outside), ".git", "sub/.GIT/config", "out/stray", "../fn-2/stray"):
        with pytest.raises(BadInput):
            confined.policy.writable(name)


def test_git_history_can_be_read_but_not_changed_and_a_remotes_password_is_not_there(shell, repo):
    repo.git("remote", "add", "origin", "https://me:private-words@example.invalid/repo")
    confined = shell()

    assert confined.run("git log --format=%s && git status --short && git diff", 10).output == "By hand\n"
    assert not confined.run("git -c user.name=x -c user.email=x@example.com commit --allow-empty -m x", 10).ok
    assert "private-words" not in confined.run(f"git remote -v; cat {repo.path}/.git/config", 10).output


def test_the_environment_is_chosen(shell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private-words")
    monkeypatch.setenv("WANTED", "passed-on")
    seen = shell(pass_env=("WANTED",)).run("env; cat /proc/*/environ", 10).output

    assert "private-words" not in seen and os.environ["FUSION_TOKEN"] not in seen
    assert "WANTED=passed-on" in seen


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_off_unless_allowed(shell, network):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        assert shell(network).run(f"exec 3<>/dev/tcp/127.0.0.1/{ours.getsockname()[1]}", 10).ok is network


@pytest.mark.parametrize(
    ("shim", "real"),
    [
        (".pyenv/shims", ".pyenv/versions/3.12/bin"),
        (".nvm/versions/node/v22/bin", ".nvm/versions/node/v22/lib"),
        (".cargo/bin", ".rustup/toolchains/stable/bin"),
    ],
)
def test_toolchains_in_the_hidden_home_keep_working(shell, monkeypatch, shim, real):
    for folder, script in ((shim, f"exec {Path.home() / real}/tool"), (real, "echo it works")):
        (Path.home() / folder).mkdir(parents=True)
        (Path.home() / folder / "tool").write_text(f"#!/bin/sh\n{script}\n")
        (Path.home() / folder / "tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.home() / shim}:{os.environ['PATH']}")

    assert shell().run("tool", 10).output == "it works\n"


def test_the_python_that_runs_these_tests_works_inside(shell):
    assert shell().run("python -c 'import sys, pytest; print(sys.version)'", 30).output.strip() == sys.version


def test_the_home_folder_on_the_path_does_not_expose_it(shell, private, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path.home()}:{Path.home().parent}:{os.environ['PATH']}")

    assert "private-words" not in shell().run(f"cat {private[0]}", 10).output


def test_a_stop_ends_even_a_detached_grandchild(shell):
    confined = shell()
    worktree = confined.policy.worktree
    threading.Thread(target=lambda: until(lambda: len(processes_in(worktree)) == 2) and confined.stop.request()).start()

    with pytest.raises(Stopped):
        confined.run("trap '' TERM; setsid sleep 60 & sleep 60", 30)
    until(lambda: not processes_in(worktree), seconds=5)


def test_a_flood_of_output_keeps_its_start_and_end_as_readable_text(shell):
    done = shell().run(r"printf 'start\0\377\033[31m'; head -c 5000000 /dev/zero | tr '\0' x; echo end; exit 7", 30)

    assert done.output.startswith("start\ufffdxx") and done.output.endswith("xxend\n")
    assert len(done.output) < 31_000 and "bytes left out" in done.output and done.exit_code == 7
