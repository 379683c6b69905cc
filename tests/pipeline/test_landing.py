"""The target only moves forward, to a tested tree, and the user's checkout stays theirs."""

import pytest

from fusion.repo import repository, target
from fusion.store.events import Event
from tests.support import processes_in, until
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


def test_longer_conflict_markers_never_land(board, repo):
    repo.commit({".gitattributes": "*.md conflict-marker-size=32\n"})
    board.set(autoMerge=False)
    board.settle(board.add(runs("echo ours > README.md", "true"), column="todo"))
    repo.commit({"README.md": "theirs\n"})
    board.set(autoMerge=True)
    board.settle()
    assert "<<<<<<<" not in repo.show("README.md")


def test_a_comment_on_a_queued_landing_is_read_before_it_lands(board):
    script = writes("a")
    board.add(script, column="todo")
    board.step_to("FN-1", "land")
    board.do("FN-1", "steer", text="Stop, call it b instead")
    assert board.settle("FN-1")["outcome"] == "landed" and "call it b" in script.told("executor")


def test_land_anyway_is_not_offered_when_the_landing_itself_fails(board, repo):
    board.set(autoMerge=False)
    board.settle(board.add(runs("echo ours > README.md", "true"), column="todo"))
    repo.commit({"README.md": "theirs\n"})
    board.set(autoMerge=True)
    assert "conflicts" in board.settle("FN-1")["reason"]
    assert "Land anyway" not in board.page("/tasks/FN-1")


def test_a_file_that_is_meant_to_hold_conflict_markers_can_land(board, repo):
    script = runs(r"printf '<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n' > fixture.txt", "true")
    assert board.settle(board.add(script, column="todo"))["outcome"] == "landed"


def test_waiting_for_the_checkout_writes_nothing(board, repo):
    repo.write({"a": "mine"})
    assert "in the way" in board.settle(board.add(writes("a"), column="todo"))["reason"]
    before = Event.select().count()
    for _ in range(5):
        board.settle(later=20)
    assert Event.select().count() - before == 0


def test_turning_automatic_landing_off_holds_a_card_that_has_not_landed_yet(board, repo):
    repo.write({"a": "mine"})
    board.settle(board.add(writes("a"), column="todo"))
    board.set(autoMerge=False)
    (repo.path / "a").unlink()
    assert board.settle("FN-1", later=20)["outcome"] is None


def test_a_binary_conflict_that_nobody_resolved_does_not_drop_the_targets_version(board, repo):
    repo.commit({"logo": "\0old"})
    board.set(autoMerge=False)
    script = runs(r"printf '\0ours' > logo", "true")
    board.settle(board.add(script, column="todo"))
    repo.commit({"logo": "\0theirs"})
    board.set(autoMerge=True)
    board.settle()
    assert repo.show("logo") == "\0theirs" and "logo" in board.task("FN-1")["reason"]
    board.do("FN-1", "merge")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_signer_that_hangs_is_ended_and_named(board, repo, tmp_path, monkeypatch):
    (signer := tmp_path / "signer").write_text("#!/bin/sh\nsleep 60\n")
    signer.chmod(0o755)
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", str(signer))
    monkeypatch.setattr(repository, "SIGNING_TIMEOUT", 1)
    task = board.settle(board.add(writes("a")))

    assert "signing did not work" in task["reason"] and "within 1 s" in task["reason"] and not repo.landed("FN-1")
    until(lambda: not processes_in(repo.path))
