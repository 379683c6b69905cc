import json

import pytest
from click.testing import CliRunner

from fusion.cli import main
from tests.support.model import writes
from tests.support.repo import Repo


@pytest.fixture
def fusion(board, monkeypatch):
    monkeypatch.chdir(board.repo.path)

    def run(*words, status=0, **options):
        result = CliRunner().invoke(main, words, catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return json.loads(result.output) if "--json" in words else result.output

    return run


def test_a_task_through_its_verbs(board, fusion):
    board.set(autoMerge=False)
    task = fusion("task", "create", board.model.learn(writes("a")), "please", "--priority", "HIGH", "--json")
    assert task == board.task("FN-1") and task["priority"] == "high"

    assert "paused" in fusion("task", "pause", "fn-1")
    fusion("task", "steer", "FN-1", "be", "brief")
    fusion("task", "unpause", "FN-1")
    board.settle()
    assert "Automatic landing is off" in fusion("task", "list")
    fusion("task", "move", "FN-1", "In progress")
    fusion("task", "retry", "FN-1")
    board.settle()
    fusion("task", "merge", "FN-1")
    commit = board.settle("FN-1")["commit"]

    assert commit[:12] in fusion("task", "show", "FN-1") and "## Steps" in fusion("task", "show", "FN-1")
    assert "be brief" in fusion("task", "logs", "FN-1") and "[executor] bash echo" in fusion("task", "logs", "FN-1")
    fusion("task", "archive", "FN-1")
    assert fusion("task", "list", "--json") == [] and "FN-1" in fusion("task", "list", "--archived")


def test_a_description_comes_from_standard_input_as_windows_saves_it(fusion):
    assert fusion("task", "create", "-", "--json", input=b"\xef\xbb\xbfOne\r\nTwo")["description"] == "One\r\nTwo"
    assert "UTF-8" in fusion("task", "create", "-", input="One".encode("utf-16"), status=1)


def test_a_tasks_text_cannot_act_on_the_terminal(board, fusion):
    board.add(text="\x1b]0;title\x07\x1b[2Jwords")
    shown = fusion("task", "show", "FN-1", color=True) + fusion("task", "list", "--all", color=True)

    assert "words" in shown and not any(code in shown for code in ("\x1b]", "\x07", "\x1b[2J"))


def test_the_project_is_the_one_that_holds_the_folder_or_the_one_named(fusion, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other", "trunk")
    assert fusion("project", "add", str(other.path), "--json")["targetBranch"] == "trunk"

    assert fusion("task", "create", "x", "--json")["projectId"] == 1
    assert fusion("task", "create", "x", "--project", "other", "--json")["projectId"] == 2
    monkeypatch.chdir(tmp_path)
    assert "Say which project" in fusion("task", "list", status=1)
    fusion("project", "remove", "./other")
    assert [each["name"] for each in fusion("project", "list", "--json")] == ["repo"]


def test_settings_are_shown_set_and_reset(fusion):
    fusion("settings", "maxConcurrent", "2", "--global")
    fusion("settings", "passEnv", "A, B")

    assert ["maxConcurrent", "global", "2"] in [line.split() for line in fusion("settings").splitlines()]
    assert fusion("settings", "passEnv", "--json") == {"passEnv": ["A", "B"]}
    assert fusion("settings", "maxConcurrent", "--reset", "--global") == "4\n"
    assert "no setting colour" in fusion("settings", "colour", status=1)
