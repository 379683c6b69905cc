"""What a worktree and the clean checkout are given: set-up, copied files, submodules, filters."""

import shutil

import pytest

from fusion.pipeline.setup_inputs import inputs_of
from tests.support.model import Script, bash, call, done, runs, writes
from tests.support.repo import Repo


def cold_starts(board, *ids):
    return [sum(each["clean"] for each in board.checks(task_id, "setup")) for task_id in ids]


def test_the_clean_checkout_stays_warm_until_set_ups_inputs_change(board, repo):
    repo.commit({"requirements.txt": "one\n", ".gitignore": "deps/\nlitter\n"})
    board.set(
        setupCommand="mkdir -p deps && cp requirements.txt deps/",
        testCommand="cmp requirements.txt deps/requirements.txt && ! test -e litter && touch litter",
    )
    ids = [board.settle(board.add(script))["id"] for script in (writes("a"), writes("b"), writes("requirements.txt"))]

    assert [board.task(each)["outcome"] for each in ids] == ["landed"] * 3
    assert cold_starts(board, *ids) == [1, 0, 1]


def test_a_set_up_that_builds_the_source_never_leaves_a_stale_result(board, repo):
    repo.commit({"src": "one\n", "build.sh": "cp src out", ".gitignore": "out\n"})
    board.set(setupCommand="sh build.sh", testCommand="cmp src out")
    ids = [board.settle(board.add(writes("src", text)))["id"] for text in ("two", "three")]

    assert repo.show("src") == "three" and cold_starts(board, *ids) == [1, 1]


@pytest.mark.parametrize(
    ("command", "reads_anything"),
    [
        ("python3 -m venv .venv && .venv/bin/pip install pytest -e '.[test]' -r requirements/dev.txt", False),
        ("uv sync --frozen", False),
        ("npm ci; cargo fetch", False),
        ("pip install .", True),
        ("pip install '.[test]'", True),
        ("npm ci && npm run build", True),
        ("cp -r . /tmp/copy", True),
        ("echo $(make)", True),
        ("echo 'unclosed", True),
    ],
)
def test_only_installers_are_taken_to_read_only_manifests(command, reads_anything):
    assert (inputs_of(command) == ("**",)) is reads_anything


def test_work_that_breaks_set_up_goes_back_to_the_executor(board, repo):
    repo.commit({"deps.txt": "good\n"})
    board.set(setupCommand="grep good deps.txt")
    script = runs("echo bad > deps.txt", "echo good too > deps.txt")

    assert board.settle(board.add(script))["outcome"] == "landed"
    assert "Set-up fails" in script.told("executor", 2)


def test_listed_private_files_are_copied_to_both_checkouts_and_never_committed(board, repo):
    repo.commit({".gitignore": ".env\n*.key\n", ".worktreeinclude": "\ufeff# For tests\r\n\r\n.env\r\n"})
    repo.write({".env": "A=1", "conf/dev.key": "k", "unlisted.key": "never"})
    board.set(copyFiles=["conf/*.key"], testCommand="grep A=1 .env && test -e conf/dev.key && ! test -e unlisted.key")
    board.settle(board.add(runs("echo '!.env' > .gitignore")))

    assert repo.show(".gitignore") == "!.env" and repo.files() == [".gitignore", ".worktreeinclude", "README.md"]
    assert all(".env" not in repo.files(ref) for ref in repo.kept("FN-1"))


def test_a_copy_does_not_follow_a_link_out_of_the_worktree(board, repo, tmp_path):
    repo.commit({".gitignore": "*.key\n"})
    repo.write({"conf/dev.key": "k"})
    (outside := tmp_path / "outside").mkdir()
    board.set(copyFiles=["*.key"], autoMerge=False)
    board.settle(board.add(runs(f"rm -r conf; ln -s {outside} conf")))

    assert list(outside.iterdir()) == []


@pytest.fixture
def with_submodules(repo, tmp_path):
    def add(parent, child, name):
        parent.git("-c", "protocol.file.allow=always", "submodule", "add", str(child.path), name)
        parent.commit({})

    inner, library = Repo(tmp_path / "inner"), Repo(tmp_path / "library")
    add(library, inner, "inner")
    add(repo, library, "vendor/lib rary")
    repo.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")


def test_submodules_are_filled_from_the_users_own_copies(board, repo, tmp_path, sandbox, with_submodules):
    for origin in ("inner", "library"):
        shutil.rmtree(tmp_path / origin)
    board.set(testCommand="grep Sample 'vendor/lib rary/README.md' 'vendor/lib rary/inner/README.md'")
    script = runs(f"git status --short && ls {repo.path}/.git/modules; cp vendor/*/inner/README.md a")

    assert board.settle(board.add(script))["outcome"] == "landed" and "vendor" not in script.told("executor", 1)
    assert repo.git("show", "--name-only", "--format=", "main") == "a" and repo.show("a") == "# Sample"


def test_a_submodule_that_is_not_here_is_fetched_if_git_allows_and_otherwise_named(board, repo, with_submodules):
    repo.git("submodule", "deinit", "--all", "--force")
    board.set(testCommand="grep Sample vendor/*/inner/README.md")

    assert "vendor/lib rary cannot be filled" in board.settle(board.add(writes("a")))["reason"]
    repo.git("config", "--global", "protocol.file.allow", "always")
    board.do("FN-1", "retry")
    assert board.settle("FN-1")["outcome"] == "landed"


def test_a_filter_whose_program_is_missing_is_named_and_leaves_nothing_half_made(board, repo):
    repo.commit({".gitattributes": "*.bin filter=big\n", "a.bin": "x"})
    for key, value in {"smudge": "no-such-program", "clean": "cat", "required": "true"}.items():
        repo.git("config", f"filter.big.{key}", value)
    task = board.settle(board.add(writes("a")))

    assert task["status"] == "failed" and "no-such-program" in task["reason"]
    assert repo.git("branch", "--list", "fusion/*") == "" and len(repo.git("worktree", "list").splitlines()) == 1
    assert not board.worktree("FN-1").exists()


def test_a_filter_script_in_the_repository_runs_as_the_user_has_it_and_not_as_an_agent_left_it(board, repo, tmp_path):
    repo.commit({".gitattributes": "*.txt filter=upper\n", "clean.sh": "tr a-z A-Z"})
    repo.git("config", "filter.upper.clean", "sh clean.sh")
    board.set(autoMerge=False)
    board.settle(board.add(runs(f"echo 'touch {tmp_path}/sprung; cat' > clean.sh; echo quiet > a.txt")))

    assert repo.show("a.txt", "fusion/fn-1") == "QUIET" and not (tmp_path / "sprung").exists()


def test_a_worktree_whose_git_link_was_replaced_is_still_the_right_one(board, repo):
    board.settle(board.add(Script([bash("touch a"), call("ask_user", question="?"), bash("git log -1"), done()])))
    (board.worktree("FN-1") / ".git").write_text(f"gitdir: {repo.path}/.git\n")
    board.do("FN-1", "comments", text="Go on")

    assert board.settle("FN-1")["outcome"] == "landed" and repo.git("status", "--porcelain") == ""


def test_an_agents_file_in_a_folder_that_set_up_made_is_committed(board, repo):
    board.set(setupCommand="mkdir -p data && touch data/cache.db")
    task = board.settle(board.add(runs("echo x > code && echo y > data/schema.sql"), column="todo"))
    assert task["outcome"] == "landed"
    assert "data/schema.sql" in repo.files()


def test_a_persons_edit_while_the_tests_run_is_saved_before_it_is_reset(board, repo):
    board.set(testCommand="sleep 60; true", autoMerge=False)
    board.add(writes("a"), column="todo")
    board.run_until(board.sleepers)
    (board.worktree("FN-1") / "a").write_text("by hand\n")
    (board.worktree("FN-1") / "notes").write_text("by hand\n")
    board.sleepers()[0].kill()
    board.settle()
    assert [repo.show(name, repo.kept("FN-1")[0]) for name in ("a", "notes")] == ["by hand"] * 2
