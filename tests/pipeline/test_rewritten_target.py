"""A task lands its own changes, and no commit that the target has dropped or never had."""

from tests.support.model import writes


def test_a_commit_that_the_user_dropped_from_the_target_does_not_come_back_with_a_task(board, repo):
    board.set(autoMerge=False)
    repo.commit({"feature": "x", "secret.key": "oops"})
    board.settle(board.add(writes("a"), column="todo"))
    repo.git("rm", "secret.key")
    repo.git("commit", "--amend", "-m", "Without the key")
    board.do("FN-1", "merge")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert repo.files() == ["README.md", "a", "feature"]


def test_changing_the_target_does_not_land_the_old_targets_commits(board, repo):
    board.set(autoMerge=False)
    repo.git("branch", "release")
    repo.commit({"unreleased": "x"})
    board.settle(board.add(writes("a"), column="todo"))
    board.set(targetBranch="release")
    board.do("FN-1", "merge")
    board.settle()
    assert repo.files("release") == ["README.md", "a"]


def test_reverting_a_commit_that_the_target_no_longer_has_is_refused(board, repo):
    board.settle(board.add(writes("a"), column="todo"))
    board.settle(board.add(writes("b"), column="todo"))
    repo.git("reset", "--hard", "HEAD~2")

    assert board.refused("FN-2", "revert") == (409, "NOT_LANDED")
