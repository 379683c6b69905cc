"""The target only moves forward, to a tested tree, and the user's checkout stays theirs."""

import pytest

from fusion.repo import target
from tests.support.model import Script, bash, done, runs, writes


@pytest.mark.parametrize("setting", [{"autoMerge": False}, {"testCommand": None}])
def test_without_auto_merge_or_tests_a_person_decides(board, repo, setting):
    board.set(**setting)
    task = board.settle(board.add(writes("a")))
    assert (task["column"], task["status"], task["actions"]) == ("in-review", "waiting", ["merge", "close"])
    assert board.settle("FN-1", later=10**7)["status"] == "waiting"

    board.do("FN-1", "merge")
    assert [board.settle("FN-1")["commit"]] == repo.landed("FN-1")


def test_a_persons_word_does_not_replace_the_tests(board, repo):
    board.set(autoMerge=False)
    board.settle(board.add(writes("a")))
    board.set(testCommand="! test -e a")
    board.settle()
    board.do("FN-1", "merge")

    assert board.settle("FN-1")["status"] == "waiting"
    assert repo.landed("FN-1") == []


def test_a_test_command_that_vanishes_before_landing_fails_closed(board, repo):
    board.step_to(board.add(writes("a")), "land")
    board.set(testCommand=None)

    assert board.settle("FN-1")["actions"] == ["merge", "close"] and repo.landed("FN-1") == []


def test_the_landing_checkout_is_clean_so_an_ignored_file_cannot_carry_the_tests(board, repo):
    repo.commit({".gitignore": "local.cfg\n"})
    board.set(testCommand="! test -e a || test -e local.cfg")
    script = runs("touch a local.cfg")

    assert board.settle(board.add(script))["status"] == "waiting"
    assert "clean checkout" in script.told("executor", 2)
    assert repo.landed("FN-1") == []


def test_two_tasks_that_fail_together_land_one_and_the_other_sees_why(board, repo):
    board.set(testCommand="! (test -e a && test -e b)")
    second = runs("touch b", "ls", "mv b c")
    board.add(writes("a"))
    board.add(second)
    board.settle()

    assert second.told("executor", 3).split() == ["README.md", "a", "b"]
    assert repo.files() == ["README.md", "a", "c"]
    assert repo.git("show", "--name-only", "--format=", "main") == "c"


def test_a_conflict_goes_to_the_executor_and_its_resolution_is_reviewed(board, repo):
    script = runs("echo ours > README.md", "cat README.md; printf 'theirs\\nours\\n' > README.md")
    board.step_to(board.add(script), "land")
    theirs = repo.commit({"README.md": "theirs\n"})
    board.settle()

    assert "Conflicts: README.md" in script.told("executor", 2) and "<<<<<<<" in script.told("executor", 3)
    assert "resolved merge conflicts in README.md" in script.told("reviewer")
    assert repo.show("README.md") == "theirs\nours"
    assert repo.git("log", "-1", "--format=%P") == theirs


def test_conflict_markers_never_land(board, repo):
    board.step_to(board.add(runs("echo ours > README.md", "true")), "land")
    repo.commit({"README.md": "theirs\n"})
    task = board.settle("FN-1")

    assert task["status"] == "waiting" and "README.md" in task["reason"]
    assert repo.show("README.md") == "theirs"


def test_a_task_that_conflicts_every_time_goes_back_three_times(board, repo):
    script = runs(*(f"echo ours-{n} > README.md" for n in range(9)))
    board.add(script)
    for n in range(4):
        board.step_to("FN-1", "land")
        repo.commit({"README.md": f"theirs-{n}\n"})
        board.step()

    assert "3 times" in board.task("FN-1")["reason"]
    assert len(script.asked("executor")) == 8


def test_a_target_that_moves_during_the_tests_is_merged_and_tested_again(board, repo):
    board.step_to(board.add(writes("a")), "land")
    board.set(testCommand="test -e newer || sleep 60; true")
    board.run_until(board.sleepers)
    repo.commit({"newer": ""})
    board.sleepers()[0].kill()
    board.engine.wait(10)
    board.settle()

    assert repo.files() == ["README.md", "a", "newer"]
    assert board.ok("GET", "/tasks/FN-1/checks")[0]["tree"] == repo.git("rev-parse", "main^{tree}")


@pytest.mark.parametrize("kind", ["unstaged", "staged", "untracked", "ignored"])
def test_a_file_in_the_way_is_named_and_kept_and_the_task_lands_once_it_is_clear(board, repo, kind):
    name = "README.md" if "staged" in kind else "é b.txt"
    board.step_to(board.add(writes(name, "theirs")), "land")
    repo.write({name: "mine\n", ".git/info/exclude": name * (kind == "ignored")})
    if kind == "staged":
        repo.git("add", name)

    task = board.settle("FN-1")
    assert task["status"] == "waiting" and name in task["reason"]
    assert (repo.path / name).read_text() == "mine\n"

    repo.git("reset", "--hard")
    repo.git("clean", "-fx")
    assert board.settle("FN-1", later=20)["outcome"] == "landed"
    assert sum(check["clean"] for check in board.ok("GET", "/tasks/FN-1/checks")) == 1


def test_unrelated_changes_in_the_checkout_survive_even_with_autostash_configured(board, repo):
    repo.git("config", "merge.autoStash", "true")
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"README.md": "unstaged\n", "notes": "untracked\n"})
    before = repo.git("status", "--porcelain")

    assert board.settle(board.add(writes("a")))["outcome"] == "landed"
    assert repo.git("status", "--porcelain") == before
    assert (repo.git("show", ":README.md"), (repo.path / "README.md").read_text()) == ("staged", "unstaged\n")


def test_it_waits_for_a_rebase_of_the_target_to_end(board, repo):
    repo.commit({"b": ""})
    repo.git("rebase", "--exec", "false", "HEAD~1", check=False)

    assert "rebase" in board.settle(board.add(writes("a")))["reason"]
    repo.git("rebase", "--continue")
    assert board.settle("FN-1", later=20)["outcome"] == "landed"


@pytest.mark.parametrize("linked", [False, True])
def test_it_lands_when_the_target_is_checked_out_elsewhere_or_nowhere(board, repo, tmp_path, linked):
    repo.git("switch", "-c", "other")
    if linked:
        repo.git("worktree", "add", str(tmp_path / "linked"), "main")
    board.settle(board.add(writes("a")))

    assert "a" in repo.files() and not (repo.path / "a").exists()
    assert repo.git("-C", str(tmp_path / "linked" if linked else repo.path), "status", "--porcelain") == ""


def test_a_landing_that_dies_after_moving_the_target_is_found_and_not_repeated(board, repo, monkeypatch):
    def move_and_die(*arguments, move=target.fast_forward):
        move(*arguments)
        raise OSError("power cut")

    with monkeypatch.context() as patch:
        patch.setattr(target, "fast_forward", move_and_die)
        board.settle(board.add(writes("a")))

    assert [board.task("FN-1")["commit"]] == repo.landed("FN-1")


def test_a_landing_paused_during_its_tests_never_lands(board, repo):
    board.step_to(board.add(writes("a")), "land")
    board.set(testCommand="sleep 60; true")
    board.run_until(board.sleepers)
    board.do("FN-1", "pause")

    assert board.settle("FN-1")["status"] == "paused" and repo.landed("FN-1") == []


def test_a_repository_that_signs_never_gets_an_unsigned_commit(board, repo):
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    task = board.settle(board.add(writes("a")))

    assert task["status"] == "failed" and "signing" in task["reason"]
    assert repo.landed("FN-1") == []


def test_git_outside_the_sandbox_runs_nothing_that_an_agent_wrote(board, repo, tmp_path):
    repo.git("config", "core.hooksPath", ".hooks")
    trap = f"printf '#!/bin/sh\\ntouch {tmp_path}/sprung\\n' > .hooks/x; chmod +x .hooks/x"
    hooks = "for h in post-merge post-checkout reference-transaction post-index-change; do cp .hooks/x .hooks/$h; done"
    nested = "git init -q sub; git -C sub config core.fsmonitor $PWD/.hooks/x; touch sub/f"
    script = Script([bash(f"mkdir .hooks; {trap}; {hooks}; {nested}"), done(), bash("rm -rf sub/.git"), done()])

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "sub/ cannot be committed" in script.told("executor", 2) and "sub/f" in repo.files()
    assert not (tmp_path / "sprung").exists()
