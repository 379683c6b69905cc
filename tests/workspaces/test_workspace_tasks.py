"""A task's way through a project of several repositories."""

import re

from click.testing import CliRunner

from fusion.cli import main
from tests.support.model import Script, bash, done, review, runs
from tests.support.repo import Repo
from tests.support.workspace import BOTH, TEST_COMMAND


def add(board, script):
    return board.add(script, column="todo")


def test_a_task_is_built_in_one_folder_reviewed_by_repository_landed_in_each_and_reverted(board, repo):
    repo.api.commit({"AGENTS.md": "Keep the API small."})
    (repo.path / "AGENTS.md").write_text("Change both sides together.")
    repo.web.write({"notes.txt": "mine\n"})
    board.set(testCommand=TEST_COMMAND, autoMerge=False)
    script = Script(
        [bash(f"{BOTH}; touch stray; cat {repo.web.path}/notes.txt"), done(), bash("rm stray"), done()],
        reviewer=[review("APPROVE"), review("REVISE", "Say why."), review("APPROVE")],
    )
    script.executor += [bash("echo because > web/why"), done()]

    task_id = board.settle(add(board, script))["id"]

    rules = str(script.asked("executor")[0].messages[0])
    assert all(each in rules for each in ("api, web", "Keep the API small.", "Change both sides together."))
    assert "mine" not in script.told("executor", 1) or board.ok("GET", "/settings")["allowUnsandboxed"]
    assert "No repository holds stray" in script.told("executor", 2)
    assert "In web (REVISE): Say why." in script.told("executor", 4)
    shown = [re.findall(r"^\+\+\+ b/(.*)", each.prompt, re.MULTILINE) for each in script.asked("reviewer")]
    assert shown == [["api/version"], ["web/version"], ["api/version"], ["web/version", "web/why"]]
    assert [(each["verdict"], each["byRepository"]) for each in board.ok("GET", f"/tasks/{task_id}/reviews")] == [
        ("APPROVE", {"api": "APPROVE", "web": "APPROVE"}),
        ("REVISE", {"api": "APPROVE", "web": "REVISE"}),
    ]
    page = board.page(f"/tasks/{task_id}/changes")
    assert re.findall(r'repository-head">\s*<h2>(\w+)</h2>.*?(Approved)', page, re.DOTALL) == [
        ("api", "Approved"),
        ("web", "Approved"),
    ]
    assert repo.web.git("diff", "--name-only", "trunk", "fusion/fn-1").split() == ["version", "why"]
    assert repo.api.git("rev-parse", "fusion/fn-1^") == repo.api.git("rev-parse", "main")

    board.do(task_id, "merge")
    task = board.settle(task_id)

    assert (task["outcome"], task["commits"], repo.landed(task_id)) == ("landed", repo.commits(task_id), [1, 1])
    assert repo.web.git("status", "--porcelain") == "?? notes.txt"
    assert repo.web.git("log", "-1", "--format=%an") == "Test"
    assert repo.api.landed(task_id)[0] in CliRunner().invoke(main, ["task", "show", task_id]).output
    for each in (repo.api, repo.web):
        assert not each.git("branch", "--list", "fusion/*")
        assert each.show("version", *each.kept(task_id)) == "2"
        each.git("fsck", "--strict")

    repo.web.commit({"later": "kept\n"})
    revert = board.settle(board.do(task_id, "revert")["id"])

    assert repo.landed(revert["id"]) == [1, 1]
    assert (repo.api.show("version"), repo.web.show("version")) == ("1", "1")
    assert "later" in repo.web.files() and "why" not in repo.web.files()


def test_a_partial_landing_is_shown_and_its_second_half_is_mended_without_reopening_the_first(board, repo):
    board.set(testCommand=TEST_COMMAND)
    repo.web.write({"version": "draft\n"})
    script = runs(f"{BOTH} && echo new > api/extra", "rm web/broken; echo more > api/more", "rm api/more")
    task = board.settle(add(board, script))
    task_id, first = task["id"], repo.api.landed(task["id"])[0][:7]

    assert (task["status"], task["commit"], task["commits"]) == ("waiting", None, repo.commits(task_id))
    assert f"Landed in api as {first}. Not yet in web." in task["reason"]
    assert re.search(f"api</span>.*?Landed <code>{first}.*?web</span>.*?Waits", board.page("/"), re.DOTALL)
    assert (repo.web.path / "version").read_text() == "draft\n"
    assert board.call("DELETE", "/api/projects/1/repositories/web")[1]["code"] == "HAS_WORK"

    repo.api.git("rm", "extra")  # Merging the task's branch anew would bring it back.
    repo.api.commit({})
    repo.web.git("checkout", "version")
    repo.web.commit({"broken": ""})
    task = board.settle(task_id, later=60)

    assert (task["outcome"], task["commits"], repo.landed(task_id)) == ("landed", repo.commits(task_id), [1, 1])
    assert "already landed in api" in script.told("executor", 4)
    assert repo.api.files() == repo.web.files() == ["README.md", "version"]
    paths = [each["path"] for each in board.ok("GET", f"/tasks/{task_id}/files")]
    assert paths == ["api/extra", "api/version", "web/broken", "web/version"]


def test_a_batch_stays_in_one_repository_and_a_file_outside_all_never_lands(board, repo):
    board.set(autoMerge=False)
    scripts = [runs("touch api/a"), runs("touch web/b", "rm loose"), runs("touch api/c")]
    ids = [add(board, each) for each in scripts]
    board.settle()
    for task_id in ids:
        board.do(task_id, "merge")
    board.step()
    (board.worktree(ids[1]) / "loose").write_text("by hand")
    board.settle()

    assert [repo.landed(each) for each in ids] == [[1, 0], [0, 0], [1, 0]]
    assert [board.checks(each, "test")[0]["togetherWith"] for each in ids] == [[ids[2]], [], [ids[0]]]
    assert [each["path"] for each in board.ok("GET", f"/tasks/{ids[2]}/files")] == ["api/c"]
    assert "No repository holds loose" in scripts[1].told("executor", 2)


def test_hooks_copied_files_submodules_and_pushes_are_each_repositorys_own(board, repo, tmp_path):
    library = Repo(tmp_path / "library")
    repo.web.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "vendor")
    repo.web.commit({".gitignore": ".env\n"})
    hook = repo.web.path / ".git/hooks/commit-msg"
    hook.write_text('#!/bin/sh\necho "Staged: $(git diff --cached --name-only)" >> "$1"\n')
    hook.chmod(0o755)
    for each in (repo.api, repo.web):
        each.write({".env": "secret"})
    (repo.path / "check.sh").write_text("test -e web/.env -a ! -e api/.env -a -e web/vendor/README.md")
    repo.web.git("init", "--bare", str(tmp_path / "origin"))
    repo.web.git("remote", "add", "origin", str(tmp_path / "origin"))
    board.set(testCommand="sh check.sh", copyFiles=["check.sh", "web/.env"], pushAfterLanding=True)

    task_id = board.settle(add(board, runs(BOTH)))["id"]

    assert repo.landed(task_id) == [1, 1]
    assert "Staged: version" in repo.web.git("log", "-1") and "Staged" not in repo.api.git("log", "-1")
    assert repo.web.git("show", "--format=", "--name-only") == "version"
    assert repo.web.git("ls-remote", "origin", "trunk").split()[0] == repo.web.landed(task_id)[0]
    assert board.ok("GET", "/projects")[0]["pushProblem"] == "In api: The repository has no remote origin."
