"""Commit hooks, and flags."""

import pytest

from fusion.pipeline.inspection import weakened_tests
from tests.support.model import Script, bash, call, done, runs, writes


def hook(repo, name, script, folder=".git/hooks"):
    repo.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.path / folder / name).chmod(0o755)


def test_a_hook_that_rejects_tells_the_agent_why_and_runs_in_the_sandbox(board, repo, sandbox, tmp_path):
    hook(repo, "pre-commit", f"touch {tmp_path}/escaped; ! git diff --cached | grep TODO", "scripts")
    (repo.path / ".git/hooks/pre-commit").symlink_to("../../scripts/pre-commit")
    script = runs("echo TODO later > a", "echo finished > a")

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "hooks reject" in script.told("executor", 2) and "+TODO later" in script.told("executor", 2)
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize("ending", ["git add a", "git diff --quiet"])
def test_what_a_hook_reformats_is_what_is_tested_and_lands(board, repo, ending):
    hook(repo, "pre-commit", f"sed -i s/messy/tidy/ a; {ending}")
    board.set(testCommand="grep tidy a")
    script = writes("a", "messy")
    board.settle(board.add(script))

    assert repo.show("a") == "tidy" and len(script.asked("executor")) == 2


def test_an_untracked_hooks_folder_judges_and_edits_the_message(board, repo):
    repo.git("config", "core.hooksPath", ".husky/_")
    hook(repo, "commit-msg", 'grep -q ^feat: "$1" && echo "Change-Id: I1" >> "$1"', ".husky/_")
    script = Script([bash("touch a"), done(), call("task_done", summary="Body.", subject="feat: add a")])
    board.settle(board.add(script))

    assert repo.git("log", "-1", "--format=%B") == "feat: add a\n\nBody.\n\nFusion-Task-Id: FN-1\nChange-Id: I1"
    assert repo.files() == ["README.md", "a"]


def test_hooks_also_see_what_changed_after_the_review_unless_they_are_turned_off(board, repo):
    hook(repo, "pre-commit", "! grep TODO a")
    board.set(autoMerge=False)
    board.settle(board.add(runs("touch a", "true")))
    (board.worktree("FN-1") / "a").write_text("TODO")
    board.do("FN-1", "merge")
    assert "commit hooks" in board.settle("FN-1")["reason"]

    board.set(runHooks=False, autoMerge=True)
    board.do("FN-1", "retry")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_strays_and_lost_tests_are_flagged_to_the_reviewer_and_on_the_card(board, repo):
    repo.commit(
        {"tests/test_old.py": "def test_old(): ...\n", "tests/test_a.py": "def test_a(): ...\ndef test_b(): ...\n"}
    )
    work = "rm tests/test_old.py; printf '@pytest.mark.skip\\ndef test_a(): ...\\n' > tests/test_a.py; touch stray"
    script = runs(work, scope=["tests/"])
    flags = board.settle(board.add(script))["flags"]

    assert flags == [
        "Outside the plan's file scope: stray.",
        "Deletes test files: tests/test_old.py.",
        "Removes or renames tests: test_b.",
        "Skips tests in tests/test_a.py.",
    ]
    assert all(flag in script.told("reviewer") for flag in flags) and flags[1] in board.page("/")


@pytest.mark.parametrize(
    ("lines", "flagged"),
    [
        ("-it('adds', () => {", "adds"),
        ("-it('adds', () => {\n+it.skip('adds', () => {", "Skips"),
        ("-func TestAdd(t *testing.T) {", "TestAdd"),
        ("+    #[ignore]", "Skips"),
        ("-    #[test]", "Removes"),
        ("-def test_add():\n+def test_add(fixture):", None),
        ("-@pytest.mark.skip\n+    @pytest.mark.skip", None),
        ("+def test_more():", None),
    ],
)
def test_weakened_tests_are_recognised_in_several_languages(lines, flagged):
    found = list(weakened_tests(f"diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n{lines}", but_for=[]))

    assert (len(found) == 1 and flagged in found[0]) if flagged else found == []


def test_with_strict_scope_a_stray_change_is_sent_back(board, repo):
    board.set(strictScope=True)
    script = runs("touch a stray", "rm stray", scope=["a"])

    assert board.settle(board.add(script))["flags"] == []
    assert "stray" in script.told("executor", 2) and repo.files() == ["README.md", "a"]


def test_the_card_has_the_size_of_the_change_until_that_is_taken_back(board, repo):
    repo.commit({"old": "1\n2\n"})
    script = runs("rm old; seq 1200 1 2399 > new; printf '\\0' > binary")
    board.step_to(board.add(script, workflowId="quick-fix"), "test")
    assert "3 files · +1,200 \N{MINUS SIGN}2" in board.page("/")

    board.do("FN-1", "rewind", commit=repo.git("rev-parse", "HEAD"))
    assert 'class="size"' not in board.page("/")
