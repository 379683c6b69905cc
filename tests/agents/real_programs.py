"""The real programs, in the sandbox, against a scripted model. `make test-agents` runs these; `make test` does not."""

import json
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from fusion.harness import transcript
from fusion.harness.acp.programs import PRESETS
from fusion.store.database import db
from fusion.tasks import authoring
from tests.acp.support import said
from tests.agents import provider
from tests.agents.provider import STOP, Provider
from tests.support import TOKEN, until
from tests.support.model import Script

PLAN = {"summary": "Write it.", "steps": [{"title": "Write it"}], "file_scope": ["made.txt"]}
WRITE = "echo real > made.txt"


def log_in(files):
    for name, text in files.items():
        (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def claude(url):
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "scripted"}


def codex(url):
    served = f'[model_providers.scripted]\nname = "Scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
    login = json.dumps({"OPENAI_API_KEY": "scripted"})
    log_in(
        {".codex/config.toml": f'model = "scripted"\nmodel_provider = "scripted"\n{served}', ".codex/auth.json": login}
    )
    return {}


def gemini(url):
    chosen = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
    log_in({".gemini/settings.json": json.dumps(chosen)})
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "scripted"}


def opencode(url):
    served = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "scripted"}}}
    return {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": served, "model": "anthropic/claude-sonnet-4-5"})}


@dataclass
class Real:
    connect: Callable
    protocol: Callable
    prefix: str  # Of Fusion's tools, as its model sees them.
    shell: Callable

    def call(self, name, **arguments):
        return self.prefix + name, arguments


PROGRAMS = {
    "claude": Real(claude, provider.anthropic, "mcp__fusion__", lambda text: ("Bash", {"command": text})),
    "codex": Real(codex, provider.responses, "mcp__fusion ", lambda text: ("exec_command", {"cmd": text})),
    "gemini": Real(gemini, provider.gemini, "mcp_fusion_", lambda text: ("run_shell_command", {"command": text})),
    "opencode": Real(
        opencode, provider.anthropic, "fusion_", lambda text: ("bash", {"command": text, "description": "Runs it"})
    ),
}


@pytest.fixture(autouse=True)
def cut_off(sandbox):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run these with `make test-agents`."


@pytest.fixture(params=PROGRAMS)
def name(request, board):
    yield request.param
    for entry in transcript.latest("FN-1", 200):  # Shown when a test fails.
        print(entry.role, entry.kind, entry.title, repr(entry.text[:300]))


@pytest.fixture
def real(name):
    return PROGRAMS[name]


@pytest.fixture
def served(board, name, real):
    with Provider(real.protocol) as served:
        command = PRESETS[name]["command"]
        board.set(executorModel=f"acp:{name}", acpAgents={name: {"command": command, "env": real.connect(served.url)}})
        yield served


def test_it_plans_builds_and_reviews_a_task_that_lands(board, name, real, served):
    board.set(model=f"acp:{name}", testCommand="test -f made.txt")
    approve = real.call("submit_review", verdict="APPROVE")
    served.turns = {
        "submit_plan": [real.call("submit_plan", **PLAN)],
        "task_done": [real.shell(WRITE), real.call("log_progress", note="Written")],
        "submit_review": [approve, STOP, approve],
    }

    task = board.settle(board.add(text="Write made.txt"))

    assert (task["outcome"], task["reason"]) == ("landed", "")
    assert board.repo.show("made.txt") == "real"
    assert "Written" in board.timeline(task["id"])
    assert sum("log_progress" in each for each in said(task["id"], "tool")) == 1


def test_it_asks_a_question_and_a_new_process_resumes_with_the_answer(board, name, real, served):
    ask = PRESETS[name].get("toolNames", {}).get("ask_user", "ask_user")
    served.turns["task_done"] = [real.shell("echo first-$((40+2))"), real.call(ask, question="Which word?")]
    task_id = board.add(Script([]))
    assert board.settle(task_id)["reason"] == "Which word?"

    served.turns["task_done"] = [real.shell(WRITE), real.call("task_done", summary="Wrote it.")]
    board.do(task_id, "comments", text="The word is real")

    assert board.settle(task_id)["outcome"] == "landed"
    assert "first-42" in served.requests[-1] and "The word is real" in served.requests[-1]
    assert any("first-42" in each and len(each) < 100 for each in said(task_id, "result"))
    assert not any("anew" in each for each in said(task_id, "note"))


def test_its_permission_request_waits_on_the_card(board, real, served):
    board.set(acpPermissions="ask")
    write = real.shell(WRITE)
    served.turns["task_done"] = [write]
    task_id = board.add(Script([]))
    assert WRITE in board.settle(task_id)["reason"]
    assert not (board.worktree(task_id) / "made.txt").exists()

    served.turns["task_done"] = [write, real.call("task_done", summary="Wrote it.")]
    board.do(task_id, "allow")

    assert board.settle(task_id)["outcome"] == "landed"


def test_it_is_killed_by_a_pause_and_goes_on_afterwards(board, real, served):
    served.turns["task_done"] = [real.shell("sleep 2; touch begun; sleep 8")]  # By then it has saved its session.
    task_id = board.add(Script([]))
    until(lambda: board.tick() or (board.worktree(task_id) / "begun").exists(), 90)
    board.do(task_id, "pause")
    board.settle()
    assert not board.sleepers()

    served.turns["task_done"] = [real.shell(WRITE)]
    board.do(task_id, "unpause")

    assert board.settle(task_id)["outcome"] == "landed" and board.repo.show("made.txt") == "real"
    assert "You were interrupted" in served.requests[-1]


@pytest.mark.parametrize("name", ["codex"], indirect=True)
def test_a_usage_limit_pauses_it(board, served):
    served.turns["task_done"] = [(429, {"error": {"type": "usage_limit_reached", "plan_type": "plus"}})]

    task = board.settle(board.add(Script([])))

    assert task["status"] == "queued" and "has reached a usage limit" in task["reason"]


@pytest.mark.parametrize("name", ["codex"], indirect=True)
def test_the_empty_files_made_in_its_login_folder_hide_none_of_the_users(board, served):
    log_in({".codex/AGENTS.md": "Prefer short names."})

    board.settle(board.add(Script([])))

    assert (Path.home() / ".codex/AGENTS.override.md").exists() and "Prefer short names." in served.requests[0]


def test_it_answers_the_set_up_pages_test(board, name, served):
    form, headers = {"provider": "acp", "name": name}, {"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"}

    assert f"acp:{name} answered." in board.client.post("/setup/model/test", data=form, headers=headers).text


def test_a_comment_reaches_it_in_mid_turn(board, real, served):
    def slow():
        authoring.comment("FN-1", "Use the word real")
        db.close()
        until(lambda: said("FN-1", "user"))
        db.close()
        return STOP

    served.turns["task_done"] = [slow, real.shell(WRITE)]

    assert board.settle(board.add(Script([])))["outcome"] == "landed"
    assert "Use the word real" in served.requests[1]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"], indirect=True)  # OpenCode has models that need none.
def test_without_a_login_the_card_says_how_to_log_in(board, name):
    board.set(executorModel=f"acp:{name}")

    task = board.settle(board.add(Script([])))

    assert task["status"] == "waiting" and "is not logged in" in task["reason"]
