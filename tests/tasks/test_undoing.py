import time

from fusion.tasks.models import Task
from tests.support.model import Script, bash, call, done, runs, writes


def test_a_task_is_rewound_to_any_checkpoint_and_forward_again(board, repo):
    board.set(autoMerge=False)
    script = Script([bash("touch a"), bash("touch b"), done(), bash("ls"), done()])
    board.settle(board.add(script))
    second, first, start = board.ok("GET", "/tasks/FN-1/checkpoints")
    assert [each["label"] for each in (start, first, second)] == ["The start", "bash touch a", "bash touch b"]

    assert board.do("FN-1", "rewind", commit=start["commit"][:8])["status"] == "paused"
    assert board.ok("GET", "/tasks/FN-1/diff") == ""
    board.do("FN-1", "rewind", commit=first["commit"])
    board.do("FN-1", "archive")
    board.settle()
    board.do("FN-1", "restore")
    board.do("FN-1", "unpause")
    board.settle()
    assert script.asked("executor")[3].turn == 0 and script.told("executor", 4).split() == ["README.md", "a"]

    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    board.do("FN-1", "rewind", commit=second["commit"])
    board.do("FN-1", "unpause")
    board.settle()
    assert repo.files("fusion/fn-1") == ["README.md", "a", "b"]
    assert board.refused("FN-1", "rewind", commit=repo.commit({"c": ""})) == (400, "UNKNOWN_CHECKPOINT")


def test_a_landed_task_is_reverted_through_the_queue_without_an_agent(board, repo):
    board.settle(board.add(writes("a"), title="Add a"))
    board.settle(board.add(writes("b")))
    revert = board.settle(board.do("FN-1", "revert")["id"])

    assert (revert["title"], revert["outcome"], revert["usage"]["calls"]) == ('Revert "Add a"', "landed", 0)
    assert repo.files() == ["README.md", "b"] and board.checks("FN-3", "test")[0]["clean"]
    assert board.refused("FN-1", "revert") == (409, "ALREADY_REVERTED")
    assert board.refused(board.add(), "revert") == (409, "NOT_LANDED")


def test_a_revert_that_breaks_the_tests_does_not_land_as_it_is(board, repo, monkeypatch):
    board.settle(board.add(writes("a")))
    board.settle(board.add(runs("ln -s a b")))
    board.set(testCommand="! test -L b || test -e b")
    monkeypatch.setattr(board.model.server, "answer", runs("rm b").answer)
    board.settle(board.do("FN-1", "revert")["id"])

    assert repo.files() == ["README.md"] and len(repo.landed("FN-3")) == 1


def test_a_deleted_task_comes_back_with_its_uncommitted_and_untracked_work(board, repo):
    board.settle(board.add(Script([bash("touch a"), call("ask_user", question="?"), done()])))
    (board.worktree("FN-1") / "README.md").write_text("edited by hand\n")
    (board.worktree("FN-1") / "untracked").touch()
    board.ok("DELETE", "/tasks/FN-1")
    board.settle()
    assert not board.worktree("FN-1").exists() and "Restore it" in board.call("GET", "/api/tasks/FN-1")[1]["error"]

    assert board.do("FN-1", "restore")["status"] == "paused"
    board.do("FN-1", "unpause")
    board.do("FN-1", "comments", text="Go on")
    board.settle()
    assert repo.files() == ["README.md", "a", "untracked"] and repo.show("README.md") == "edited by hand"


def test_done_cards_are_archived_after_48_hours_or_as_the_setting_says(board):
    def after(hours):
        Task.update(entered_at=time.time() - 3600 * hours).execute()
        return board.settle("FN-1", later=3600 * hours)["column"]

    board.add(column="done")
    assert after(47) == "done"
    board.set(archiveAfterHours=0)
    assert after(49) == "done"
    board.set(archiveAfterHours=None)
    assert after(49) == "archived"
    assert board.do("FN-1", "unarchive")["column"] == board.settle("FN-1")["column"] == "done"


def test_a_task_can_be_reverted_again_once_its_revert_was_reverted(board):
    board.settle(board.add(writes("a"), column="todo"))
    board.settle(board.do("FN-1", "revert")["id"])
    board.settle(board.do("FN-2", "revert")["id"])

    assert board.settle(board.do("FN-1", "revert")["id"])["outcome"] == "landed"
    assert "Reverted by" in board.page("/tasks/FN-1")
