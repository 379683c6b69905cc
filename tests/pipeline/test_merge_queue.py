"""Ready tasks are stacked and tested together."""

import pytest

from fusion.pipeline import clean_checkout
from fusion.repo import target
from tests.support.model import Script, bash, call, done, runs, writes


@pytest.fixture
def test_runs(monkeypatch):
    """The tasks in each run of the tests in the clean checkout."""
    batches, test = [], clean_checkout.test

    def counted(run, commit, tree, batch):
        batches.append(list(batch))
        return test(run, commit, tree, batch)

    monkeypatch.setattr(clean_checkout, "test", counted)
    return batches


def ready(board, *scripts, **settings):
    """Queue these tasks for landing all at once."""
    board.set(autoMerge=False, maxConcurrent=10)
    ids = [board.add(script, column="todo") for script in scripts]
    board.settle()
    for task_id in ids:
        board.do(task_id, "merge")
    board.set(**settings)
    return ids


def target_has_been_at(repo):
    return repo.git("reflog", "--format=%H", "main").split()


def test_ten_ready_tasks_land_as_ten_commits_after_one_test_run(board, repo, test_runs):
    ids = ready(board, *(writes(f"file{n}") for n in range(10)))
    board.settle()

    assert test_runs == [ids] and len(target_has_been_at(repo)) == 2
    assert [board.task(each)["commit"] for each in ids] == repo.git("rev-list", "--reverse", "main").split()[1:]
    assert repo.git("show", "--name-only", "--format=", board.task("FN-4")["commit"]) == "file3"
    assert board.checks("FN-10", "test")[0]["togetherWith"] == ids[:9]


@pytest.mark.parametrize("culprits", [[0], [7], [2, 3]])
def test_a_red_batch_is_bisected_so_the_innocent_land_and_the_culprit_gets_the_failure(
    board, repo, test_runs, culprits
):
    scripts = [writes(f"{'bad' if n in culprits else 'good'}{n}") for n in range(8)]
    ids = ready(board, *scripts, testCommand="! ls bad*")
    board.settle()

    assert [n for n, each in enumerate(ids) if not board.task(each)["commit"]] == culprits
    assert [n for n, script in enumerate(scripts) if len(script.asked("executor")) > 2] == culprits
    assert not any(name.startswith("bad") for commit in target_has_been_at(repo) for name in repo.files(commit))
    assert len(test_runs) <= 1 + 4 * len(culprits)


def test_a_task_that_conflicts_within_the_stack_is_left_for_its_own_turn(board, repo, test_runs):
    ready(board, runs("echo 1 > a"), runs("echo 2 > a", "echo 12 > a"), writes("b"), autoMerge=True)
    board.settle()

    assert test_runs[0] == ["FN-1", "FN-3"] and repo.show("a") == "12"


@pytest.mark.parametrize("verb", ["pause", "archive", "close"])
def test_a_task_that_is_stopped_while_its_batch_is_tested_never_lands(board, repo, verb):
    ready(board, writes("a"), writes("b"), writes("c"), testCommand="! test -e b || sleep 60; true")
    board.run_until(board.sleepers)
    board.do("FN-2", verb)
    board.sleepers()[0].kill()
    board.settle()

    assert repo.files() == ["README.md", "a", "c"]


def test_the_queue_is_on_the_board_and_each_card_knows_its_place(board):
    ready(board, writes("a"), writes("b"), testCommand="sleep 60")
    board.run_until(board.sleepers)

    assert "Merge queue" in board.page("/") and "FN-1 and FN-2 together: sleep 60" in board.page("/")
    assert board.task("FN-2")["reason"] == "Number 2 in the merge queue, which FN-1 leads."


def test_a_batch_that_has_landed_is_recorded_even_if_everything_is_paused_at_that_moment(board, repo, monkeypatch):
    def move_and_pause(*arguments, move=target.fast_forward):
        move(*arguments)
        board.set(globalPause=True)
        refusals.append(board.refused("FN-2", "archive"))

    refusals = []
    monkeypatch.setattr(target, "fast_forward", move_and_pause)
    ids = ready(board, writes("a"), writes("b"))
    board.settle()

    assert [board.task(each)["outcome"] for each in ids] == ["landed"] * 2 and refusals == [(409, "LANDING")]


def test_a_file_in_the_way_of_one_task_does_not_hold_up_the_others(board, repo):
    ready(board, writes("a"), writes("mine"), writes("c"))
    repo.write({"mine": "untracked"})
    board.settle()

    assert repo.files() == ["README.md", "a", "c"] and "mine" in board.task("FN-2")["reason"]


def test_a_persons_edit_in_a_queued_tasks_worktree_lands_with_it(board, repo):
    ready(board, writes("a"), writes("b"))
    (board.worktree("FN-2") / "b").write_text("by hand\n")
    board.settle()

    assert repo.show("b") == "by hand"


def test_a_target_that_is_red_by_itself_blames_no_task_and_they_land_once_it_is_mended(board, repo):
    scripts = [writes(name) for name in "abc"]
    ids = ready(board, *scripts, testCommand="! test -e broken")
    repo.commit({"broken": ""})
    board.settle()

    assert all("main fails its tests by itself" in board.task(each)["reason"] for each in ids)
    assert [len(script.asked("executor")) for script in scripts] == [2] * 3
    assert sum(len(board.checks(each, "target")) for each in ids) == 1
    repo.git("revert", "--no-edit", "HEAD")
    assert [board.settle(each, later=10)["outcome"] for each in ids] == ["landed"] * 3


def test_a_task_that_mends_a_red_target_lands_and_frees_one_that_began_on_it(board, repo):
    repo.commit({"broken": ""})
    board.set(testCommand="! test -e broken")
    innocent = writes("a")

    assert "not to blame" in board.settle(board.add(innocent))["reason"]
    assert "fails without your change too" in innocent.told("executor", 2)
    board.add(runs("rm broken"))
    board.settle()
    assert board.settle("FN-1", later=10)["outcome"] == "landed" and len(innocent.asked("executor")) == 3


def test_a_signed_batch_is_signed_commit_by_commit(board, repo, tmp_path):
    signer = tmp_path / "signer"
    status, armour = "[GNUPG:] SIG_CREATED D", "-----BEGIN PGP SIGNATURE-----"
    signer.write_text(f"#!/bin/sh\ncat >/dev/null; printf '\\n{status}\\n' >&2; echo '{armour}'\n")
    signer.chmod(0o755)
    repo.git("config", "commit.gpgSign", "yes")
    repo.git("config", "gpg.program", str(signer))
    ids = ready(board, writes("a"), writes("b"))
    board.settle()

    assert all("gpgsig" in repo.git("cat-file", "commit", board.task(each)["commit"]) for each in ids)
    assert repo.git("rev-parse", "main", "main^").split() == [board.task(each)["commit"] for each in ids[::-1]]


@pytest.mark.parametrize("how", [["--ff"], ["--no-ff"], ["--squash"]])
def test_a_branch_merged_by_hand_closes_its_card(board, repo, how):
    board.set(autoMerge=False)
    board.settle(board.add(Script([bash("echo one > a"), bash("touch b"), done()])))
    repo.git("merge", "--no-edit", *how, "fusion/fn-1")
    repo.git("commit", "-m", "Squashed", check=False)
    repo.commit({"later": ""})
    task = board.settle("FN-1", later=10)

    assert (task["column"], task["outcome"]) == ("done", "closed") and repo.landed("FN-1") == []
    assert "+one" in board.ok("GET", "/tasks/FN-1/diff") and not board.worktree("FN-1").exists()


def test_a_merge_by_hand_that_git_cannot_prove_leaves_the_choice_to_mark_it_done(board, repo):
    board.set(autoMerge=False)
    board.settle(board.add(writes("a", "theirs")))
    repo.commit({"a": "theirs, reworded\n"})
    task = board.settle("FN-1", later=10)

    assert task["status"] == "waiting" and "close" in task["actions"]


def test_a_red_target_that_keeps_moving_does_not_use_up_a_waiting_tasks_rounds(board, repo):
    repo.commit({"broken": ""})
    board.set(testCommand="! test -e broken")
    script = writes("a")
    board.settle(board.add(script, column="todo"))
    for n in range(3):
        repo.commit({f"other{n}": ""})
        board.settle(later=10)
    seen = board.task("FN-1")["reason"], len(script.asked("executor"))
    repo.git("rm", "broken")
    repo.git("commit", "-m", "Mend")
    assert board.settle("FN-1", later=10)["outcome"] == "landed", seen


def test_a_waiting_card_in_progress_merged_by_hand_closes(board, repo):
    board.settle(board.add(Script([bash("touch a"), call("ask_user", question="?")]), column="todo"))
    repo.git("merge", "fusion/fn-1")
    assert board.settle("FN-1", later=10)["outcome"] == "closed"
