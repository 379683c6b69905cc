import os
import subprocess
import sys

import pytest

from fusion.errors import BadInput
from fusion.repo.files import CommitFiles
from fusion.repo.git import Git
from fusion.repo.suggestions import suggest
from fusion.tasks.configuration import add_project
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("database")


def refusal(path):
    with pytest.raises(BadInput) as refused:
        add_project(str(path))
    return refused.value.code


def test_each_kind_of_unfit_folder_gets_its_own_message(tmp_path, repo, monkeypatch):
    (plain := tmp_path / "plain").mkdir()
    assert refusal(tmp_path / "absent") == refusal("x" * 5000) == "NO_FOLDER"
    assert refusal(plain) == "NOT_A_REPOSITORY"
    subprocess.run(["git", "init", "-q"], cwd=plain, check=True)
    assert refusal(plain) == "NO_COMMITS"
    repo.git("config", "--unset", "user.email")
    assert refusal(repo.path) == "NO_IDENTITY"
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert refusal(repo.path) == "DUBIOUS_OWNERSHIP"


def test_a_machine_without_git_is_told_so(repo):
    command = [sys.executable, "-m", "fusion", "project", "add", str(repo.path)]
    done = subprocess.run(command, env={**os.environ, "PATH": "/nowhere"}, capture_output=True, text=True)

    assert (done.returncode, done.stderr.startswith("Error: git is not installed")) == (1, True)


@pytest.mark.parametrize("branch", ["master", "release/2.x"])
@pytest.mark.parametrize("detached", [False, True])
def test_the_target_is_found_from_anywhere_in_the_checkout(tmp_path, branch, detached):
    repo = Repo(tmp_path / "é r", branch)
    repo.commit({"sub/file": ""})
    if detached:
        repo.git("switch", "--detach")
    project = add_project(str(repo.path / "sub"))

    assert (project.path, project.default_branch) == (str(repo.path), branch)
    assert add_project(str(repo.path)).id == project.id


def test_an_ambiguous_target_is_asked_for(repo):
    repo.git("branch", "master")
    repo.git("switch", "--detach")

    assert refusal(repo.path) == "WHICH_BRANCH"
    assert add_project(str(repo.path), "master").default_branch == "master"


@pytest.mark.parametrize(
    ("files", "test", "in_setup"),
    [
        ({"tests/test_a.py": "", "requirements.txt": ""}, ".venv/bin/python -m pytest", "-r requirements.txt"),
        ({"a_test.py": "", "pyproject.toml": "[project.optional-dependencies]\ntest = []"}, "pytest", "-e '.[test]'"),
        ({"test_a.py": "", "pyproject.toml": "[dependency-groups]\ntests = []"}, "pytest", "--group tests"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}\r\n', "package-lock.json": ""}, "npm test", "npm ci"),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "pnpm test", "pnpm install"),
        ({"Cargo.toml": ""}, "cargo test", "cargo fetch"),
        ({"go.mod": ""}, "go test", "go mod download"),
        ({"package.json": "{broken", "Makefile": "check:\n\ttrue\n"}, "make check", ""),
    ],
)
def test_commands_are_suggested_from_the_repositorys_files(repo, files, test, in_setup):
    found = suggest(CommitFiles(Git(repo.path), repo.commit(files)))

    assert test in found.test and in_setup in found.setup


def test_npms_placeholder_test_is_not_suggested(repo):
    files = {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}

    assert suggest(CommitFiles(Git(repo.path), repo.commit(files))).test == ""
