import subprocess

import pytest

from tests.support.model import Script, bash, done, writes
from tests.support.repo import Repo


@pytest.fixture
def other(board, repo, tmp_path):
    """Someone else's clone of the project's remote."""
    repo.git("clone", "--bare", ".", str(tmp_path / "remote.git"))
    other = Repo(tmp_path / "other")
    for each in (repo, other):
        each.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    other.git("fetch")
    other.git("reset", "--hard", "origin/main")
    board.set(pushAfterLanding=True)
    return other


def remote_tip(repo):
    return repo.git("ls-remote", "origin", "refs/heads/main").split()[0]


def problem(board):
    return board.ok("GET", "/projects")[0]["pushProblem"]


def test_a_landing_is_pushed_only_if_that_is_turned_on(board, repo, other):
    pushed = board.settle(board.add(writes("a")))["commit"]
    board.set(pushAfterLanding=None)
    board.settle(board.add(writes("b")))

    assert remote_tip(repo) == pushed


def test_a_rejected_push_becomes_a_tested_merge_and_nothing_is_rewritten(board, repo, other):
    theirs = other.commit({"theirs": ""})
    other.git("push", "origin", "main")
    ours = board.settle(board.add(writes("a")))["commit"]
    merge = board.task("FN-2")

    assert (merge["title"], merge["usage"]["calls"], remote_tip(repo)) == ("Merge origin/main", 0, merge["commit"])
    assert repo.git("log", "-1", "--format=%P").split() == [ours, theirs] and problem(board) == ""
    assert board.checks("FN-2", "test")[0]["tree"] == repo.git("rev-parse", "main^{tree}")


def test_a_conflict_with_the_remote_goes_to_an_executor_and_the_board_says_so_meanwhile(
    board, repo, other, monkeypatch
):
    other.commit({"a": "theirs\n"})
    other.git("push", "origin", "main")
    board.step_to(board.add(writes("a", "ours")), "done")
    board.step()
    assert "FN-2 is merging them" in board.page("/")

    monkeypatch.setattr(board.model.server, "answer", Script([bash("echo both > a"), done()]).answer)
    board.settle()
    assert repo.show("a", remote_tip(repo)) == "both"


def test_a_remote_that_refuses_is_tried_a_few_times_and_then_waits_for_a_person(board, repo, other, tmp_path):
    (guard := tmp_path / "remote.git/hooks/pre-receive").write_text("#!/bin/sh\necho x >> tries; echo Protected; false")
    guard.chmod(0o755)
    commit = board.settle(board.add(writes("a")))["commit"]
    for _ in range(8):
        board.settle(later=10_000)

    assert "Protected" in problem(board) and (tmp_path / "remote.git/tries").read_text().count("x") == 5
    guard.unlink()
    assert board.call("POST", "/api/projects/1/push")[0] == 202
    board.settle()
    assert (remote_tip(repo), problem(board)) == (commit, "")


def test_a_branch_cut_from_origin_main_is_not_pushed_onto_main(board, repo, tmp_path):
    subprocess.run(["git", "clone", "-q", "--bare", repo.path, tmp_path / "remote.git"], check=True)
    repo.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    repo.git("fetch", "origin")
    repo.git("checkout", "-b", "experiment", "origin/main")
    before = repo.git("ls-remote", "origin", "main")
    board.set(targetBranch="experiment", pushAfterLanding=True)
    board.settle(board.add(writes("a"), column="todo"))
    assert repo.git("ls-remote", "origin", "main") == before


def test_the_board_stops_saying_that_a_closed_task_is_merging_the_remote(board, repo, tmp_path):
    remote = tmp_path / "remote.git"
    repo.commit({"theirs": ""})
    subprocess.run(["git", "clone", "-q", "--bare", repo.path, remote], check=True)
    repo.git("reset", "--hard", "HEAD~1")
    repo.git("remote", "add", "origin", str(remote))
    board.set(pushAfterLanding=True)
    board.add(writes("a"), column="todo")
    while board.call("GET", "/api/tasks/FN-2")[0] != 200:
        assert board.step()
    repo.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    assert board.settle("FN-2", later=100)["status"] == "done"
    assert "FN-2 is merging them" not in board.page("/")
