"""Making a workspace, and changing what is in it."""

import shutil

from click.testing import CliRunner

from fusion.cli import main
from fusion.operations import doctor
from fusion.pipeline.setup_inputs import inputs_of
from fusion.repo.repository import Repository
from fusion.store import settings
from fusion.tasks import readiness
from tests.support.repo import Repo


def fusion(*words):
    return CliRunner().invoke(main, words).output


def files(board):
    repository = Repository(board.project)
    return repository.git("ls-tree", "-r", "--name-only", repository.tip("workspace")).text.splitlines()


def test_members_are_found_added_and_removed(board, repo):
    def add(path, **more):
        return board.call("POST", "/api/projects/1/repositories", {"path": path, **more})[1]

    (repo.path / "libs").mkdir()
    core = Repo(repo.path / "libs/my core")
    core.git("branch", "next")
    core.commit({"only-on-main": ""})
    stored = Repo(repo.path / "assets")
    stored.commit({".gitattributes": "*.psd filter=big\n"})
    stored.git("config", "filter.big.clean", "cat")
    repo.api.git("worktree", "add", "../api-copy")
    Repo(repo.api.path / "inner")

    assert fusion("project", "add", str(repo.path)).splitlines()[1:] == [
        "api  main",
        "web  trunk",
        "Left out: assets and api-copy. `fusion project repo add NAME` adds one, or says why it cannot.",
    ]
    for path, why in {
        "assets": "git filter big",
        "api-copy": "checkouts of one repository",
        "api/inner": "inside the other",
        "libs": "not a git checkout",
        "..": "is not inside",
        "a\tb": "printable",
    }.items():
        assert why in add(path)["error"]
    assert add("libs/my core/", targetBranch="gone")["code"] == "NO_BRANCH"
    assert add(str(core.path))["repositories"][1] == {"path": "libs/my core", "targetBranch": "main"}
    assert "libs/my core/only-on-main" in files(board)
    assert "libs/my core  next" in fusion("project", "repo", "add", "libs/my core", "--branch", "next")
    assert "libs/my core/only-on-main" not in files(board)

    shutil.rmtree(repo.web.path)
    assert "Its repository web is no longer in" in board.page("/projects")
    assert "web" not in fusion("project", "repo", "remove", "web")
    assert files(board) == ["api/README.md", "api/version", "libs/my core/README.md"]
    board.ok("DELETE", "/projects/1/repositories/libs/my core")
    assert "last repository" in fusion("project", "repo", "remove", "api")


def test_what_needs_one_repository_is_refused_and_the_rest_spans_them_all(board, repo):
    for request in [
        ("GET", "/api/git/branches"),
        ("POST", "/api/git/push", {}),
        ("GET", "/api/forge"),
        ("PUT", "/api/settings", {"targetBranch": "main"}),
        ("PUT", "/api/settings", {"mergeStrategy": "pull-request"}),
    ]:
        assert board.call(*request)[1]["code"] == "NOT_IN_A_WORKSPACE", request
    assert "has no git page" in board.call("GET", "/workbench/git")[1]

    skill = "---\nname: ship\ndescription: How to ship.\n---\nShip it."
    repo.api.commit({"go.mod": "", ".claude/skills/ship/SKILL.md": skill})
    repo.web.commit({"package.json": '{"scripts": {"test": "node ."}}'})
    suggested = readiness.suggested_commands(board.project, settings.of(board.project))

    assert suggested.test == "cd api && go test ./... && cd ../web && npm test"
    assert "**" not in inputs_of(suggested.setup)
    assert "web/a.txt" in inputs_of("cd api; cd ../web; pip install -r a.txt")
    assert [each["path"] for each in board.ok("GET", "/skills")["skills"]] == ["api/.claude/skills/ship"]
    assert "web/package.json" in board.page("/workbench/files?q=package")
    assert "on main in api and on trunk in web" in doctor._repository(board.project, settings.of(board.project))
