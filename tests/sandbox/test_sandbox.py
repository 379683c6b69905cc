"""What an agent's commands and file tools can reach."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from fusion.errors import BadInput
from fusion.sandbox import policy as policies
from fusion.store.home import home
from tests.sandbox.backends import WITH_NAMESPACES, python, under
from tests.support import until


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
    repo.git("update-ref", "-m", "pull https://me:private-words@example.invalid/repo", "refs/heads/pulled", "HEAD")
    confined = shell()

    assert confined.run("git log --format=%s && git status --short && git diff", 10).output == "By hand\n"
    assert not confined.run("git -c user.name=x -c user.email=x@example.com commit --allow-empty -m x", 10).ok
    assert (
        "private-words" not in confined.run(f"git remote -v; git reflog pulled; cat {repo.path}/.git/config", 10).output
    )


def test_while_git_rewrites_its_files_a_command_keeps_the_history_and_sees_no_password(shell, repo):
    repo.git("branch", "spare")
    repo.git("pack-refs", "--all")
    confined = shell()
    worktree = confined.policy.worktree

    def meanwhile():
        until((worktree / "begun").exists)
        repo.git("remote", "add", "origin", "https://me:private-words@example.invalid/repo")
        repo.git("branch", "-D", "spare")
        (worktree / "rewritten").touch()

    threading.Thread(target=meanwhile).start()
    wait = "touch begun; until [ -e rewritten ]; do sleep 0.01; done"
    output = confined.run(f"{wait}; git log --format=%s main; cat {repo.path}/.git/config", 10).output

    assert "By hand" in output and "private-words" not in output


def test_objects_that_the_repository_borrows_can_be_read(shell, repo, tmp_path):
    objects = repo.path / ".git/objects"
    objects.rename(tmp_path / "lent")
    repo.write({".git/objects/info/alternates": f"{tmp_path / 'lent'}\n"})

    assert shell().run("git log --format=%s", 10).output == "By hand\n"


def test_the_environment_is_chosen(shell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private-words")
    monkeypatch.setenv("WANTED", "passed-on")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as server:
        seen = shell(pass_env=("WANTED",)).run(f"env; cat /proc/{server.pid}/environ /proc/$PPID/environ", 10).output

    assert "private-words" not in seen and os.environ["FUSION_TOKEN"] not in seen
    assert "WANTED=passed-on" in seen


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


def test_what_is_hidden_inside_a_readable_folder_stays_hidden(shell, tmp_path, monkeypatch):
    system = tmp_path / "system"
    (system / "deep/keys").mkdir(parents=True)
    for name, text in {"deep/open": "open-words", "deep/keys/private-name": "private-words"}.items():
        (system / name).write_text(text)
    (system / "link").symlink_to(system / "deep/keys")
    monkeypatch.setattr(policies, "SYSTEM_SECRETS", [system / "deep/keys"])
    confined = shell(readable_paths=(str(system),))
    seen = confined.run(f"cd {system}; cat deep/open {{link,deep/keys}}/private-name 2>&-; ls deep/keys", 10).output

    assert "open-words" in seen and "private" not in seen


def test_a_link_in_place_of_the_git_file_opens_nothing(shell, private):
    confined = shell()
    for target in (private[0], private[0].parent):
        confined.run(f"rm .git; ln -s {target} .git", 10)

        assert "private-words" not in confined.run(f"cat {private[0]}", 10).output
    assert private[0].read_text() == "private-words" and confined.run("git status", 10).ok


def test_a_command_that_locks_its_worktree_does_not_stop_the_next(shell):
    confined = shell()

    assert confined.run("chmod 500 .", 10).ok and confined.run("git status", 10).ok


def test_outside_files_cannot_be_emptied_moved_or_linked(shell, private, repo):
    files = [*private, repo.path / ".git/HEAD"]
    before = [path.read_text() for path in files]
    attempts = (f"{python(f'import os; os.truncate({str(each)!r}, 0)')}; ln {each} .; mv {each} ." for each in files)
    confined = shell()
    confined.run("; ".join(attempts), 30)

    assert [(path.read_text(), path.stat().st_nlink) for path in files] == [(text, 1) for text in before]


@under(*WITH_NAMESPACES)
def test_outside_files_keep_their_mode_and_times(shell, private, repo):
    files, confined = [*private, repo.path / ".git/HEAD"], shell()
    before = [path.stat().st_ctime_ns for path in files]
    confined.run("; ".join(f"chmod 777 {path}; touch -c {path}" for path in files), 10)

    assert [path.stat().st_ctime_ns for path in files] == before


def test_scratch_folders_last_for_one_command(shell):
    confined = shell()
    first = confined.run('mkdir -p ~/a/b && touch "$TMPDIR/left" && chmod 500 ~/a && echo "$TMPDIR/left"', 10)

    assert first.ok and not Path(first.output.strip()).exists()
    assert confined.run('test ! -e ~/a && test ! -e "$TMPDIR/left"', 10).ok


def test_a_repository_that_a_command_makes_is_its_own(shell):
    made = "cd $TMPDIR && git init -q new && cd new && git -c user.name=x -c user.email=x@example.com commit -qm Own"

    assert shell().run(f"{made} --allow-empty && git log --format=%s", 10).output == "Own\n"


def test_commands_have_no_capabilities_even_as_root(shell):
    assert shell().run("grep -E 'CapPrm|CapEff' /proc/self/status", 10).output.split()[1::2] == ["0" * 16] * 2


def test_a_readable_path_is_found_through_the_home_folder(shell):
    (Path.home() / ".npmrc").write_text("allowed")

    assert shell(readable_paths=("~/.npmrc",)).run("cat ~/.npmrc", 10).output == "allowed"


def test_processes_can_share_a_lock_and_move_files_between_folders(shell):
    code = "import multiprocessing, os; multiprocessing.Lock(); os.makedirs('a/b'); os.rename('a/b', 'b'); print('ok')"

    assert shell().run(f"cat <({python(code)}) > /dev/stdout", 30).output == "ok\n"


@under(*WITH_NAMESPACES)
def test_a_command_can_open_a_terminal_of_its_own(shell):
    assert shell().run(python("import os; print(os.ttyname(os.openpty()[1]))"), 30).output == "/dev/pts/0\n"
