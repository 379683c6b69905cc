"""A shared project, with one engine that the test steps."""

import pytest

from fusion.cluster import projects as shared
from fusion.repo import sharing
from fusion.repo.repository import Repository
from fusion.repo.target import TargetMoved
from fusion.store.projects import Project
from fusion.tasks.models import Task
from tests.support.model import writes

pytestmark = pytest.mark.usefixtures("shared_database")


@pytest.fixture
def board(board, remote):
    board.set(workflow="builtin:quick-fix")
    board.ok("POST", "/projects/1/share")
    board.project = Project.get_by_id(1)
    return board


def test_a_push_that_comes_after_the_fence_has_moved_is_refused_even_if_the_target_has_not(board, remote):
    late = Repository(board.project)
    seen = sharing.look(late, "main")
    commit = late.commit(late.trees(seen.tip)[0], [seen.tip], "Late")

    assert sharing.fence_off(Repository(board.project), "main").tip == seen.tip

    with pytest.raises(TargetMoved):
        sharing.move(late, "main", seen, commit)
    assert remote.git("rev-parse", "main") == seen.tip


def test_a_landing_builds_on_what_was_pushed_by_hand_and_leaves_unpushed_commits_alone(board, repo, remote):
    task = board.add(writes("a.txt"))
    board.step_to(task, "land")
    pushed = repo.commit({"pushed.txt": "1"})
    repo.git("push", "origin", "main")
    private = repo.commit({"private.txt": "1"})

    commit = board.settle(task)["commit"]

    assert remote.git("rev-parse", "main", "main^").split() == [commit, pushed]
    assert repo.git("rev-parse", "main") == private and "private.txt" not in remote.files()


def test_a_remote_that_is_away_is_waited_for_and_one_that_refuses_fails_the_card(board, remote):
    task = board.add(writes("a.txt"))
    board.step_to(task, "land")
    remote.path.rename(away := remote.path.with_name("away"))
    assert "It goes on by itself" in board.settle(task)["reason"]

    away.rename(remote.path)
    (hook := remote.path / "hooks/pre-receive").write_text("#!/bin/sh\necho main is protected >&2; exit 1")
    hook.chmod(0o755)
    failed = board.settle(task, later=60)
    assert failed["status"] == "failed" and "main is protected" in failed["reason"]

    hook.unlink()
    board.do(task, "retry")
    assert remote.landed(task) == [] and [board.settle(task)["commit"]] == remote.landed(task)


def test_a_remote_that_cannot_push_atomically_fails_the_card_and_does_not_trap_it(board, remote):
    remote.git("config", "receive.advertiseAtomic", "false")

    task = board.settle(board.add(writes("a.txt")))

    assert task["status"] == "failed" and "--atomic" in task["reason"]


def test_work_that_was_put_away_before_sharing_is_not_published(board, repo, remote):
    board.ok("DELETE", "/projects/1/share")
    board.set(autoMerge=False)
    repo.commit({"private.txt": "1"})
    task = board.settle(board.add(writes("a.txt")))["id"]
    board.do(task, "pause")
    repo.git("reset", "--hard", "HEAD^")
    assert "FN-1 began from commits" in board.call("POST", "/api/projects/1/share")[1]["error"]

    board.do(task, "archive")
    board.ok("POST", "/projects/1/share")

    assert remote.git("for-each-ref", "refs/fusion") == ""


def test_a_push_that_arrived_unheard_lands_once(board, remote, monkeypatch):
    def unheard(*arguments):
        monkeypatch.setattr(sharing, "move", real)
        real(*arguments)
        raise sharing.Unreachable("The connection broke.")

    real = sharing.move
    monkeypatch.setattr(sharing, "move", unheard)
    monkeypatch.setattr("fusion.pipeline.jobs.RETRY_REMOTE", 0)

    task = board.settle(board.add(writes("a.txt")))

    assert remote.landed(task["id"]) == [task["commit"]]


def test_work_that_another_node_holds_is_fetched_and_comes_home_when_sharing_stops(board, repo, remote):
    board.set(autoMerge=False)
    task = board.settle(board.add(writes("a.txt")))["id"]
    head = Task.get_by_id(task).head
    theirs = remote.git(
        "-c", "user.name=T", "-c", "user.email=t@example.com", "commit-tree", "-mOn", f"{head}^{{tree}}", "-p", head
    )
    remote.git("update-ref", f"{sharing.WORK}/fn-1/latest", theirs)
    Task.update(head=theirs, machines=["elsewhere"]).execute()

    board.ok("DELETE", "/projects/1/share")
    board.do(task, "merge")

    assert repo.landed(task) == [] and [board.settle(task)["commit"]] == repo.landed(task)
    assert remote.landed(task) == [] and theirs[:12] in " ".join(repo.kept(task))


def test_sharing_is_refused_while_it_would_publish_or_lose_something(board, repo, tmp_path):
    board.ok("DELETE", "/projects/1/share")
    repo.git("remote", "add", "secret", "https://me:hunter2@example.invalid/app.git")
    repo.commit({"private.txt": "1"})

    codes = [
        board.call("POST", "/api/projects/1/share", {"remote": each})[1]["code"] for each in ("x", "secret", "origin")
    ]

    assert codes == ["NO_REMOTE", "LOGIN_IN_URL", "UNPUSHED"] and not board.ok("GET", "/projects")[0]["isShared"]


def test_another_node_maps_the_project_to_its_own_clone_and_no_other(board, repo, remote, tmp_path):
    Project.update(home="elsewhere").execute()
    repo.git("clone", "--quiet", "-c", "user.name=T", "-c", "user.email=t@example.com", remote.path, tmp_path / "mine")
    stranger = type(repo)(tmp_path / "stranger", "other")
    stranger.git("commit", "--amend", "-mUnrelated")

    with pytest.raises(Exception, match="shares no commit"):
        shared.map_to(Project.get_by_id(1), str(stranger.path))
    shared.map_to(Project.get_by_id(1), str(tmp_path / "mine"))

    assert board.ok("GET", "/projects")[0]["path"] == str(tmp_path / "mine")
    assert [board.settle(board.add(writes("a.txt")))["commit"]] == remote.landed("FN-1")
