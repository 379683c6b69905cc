import json
import random

from click.testing import CliRunner

from fusion.cli import main
from fusion.demo.chat_server import Answer
from fusion.missions import progress
from fusion.missions.models import Level, Purpose
from fusion.missions.progress import Part, State, Work
from tests.api.test_openapi import Client
from tests.mcp.test_board_server import post
from tests.missions.support import Builders, feature, honest, verdict
from tests.support import until
from tests.support.model import call


def cli(*words):
    result = CliRunner().invoke(main, ["mission", *words])
    assert result.exit_code == 0, result.output
    return result.output


def test_twelve_features_with_one_failing_assertion_finish_unattended_across_a_kill(server, repo, sandbox):
    builders = Builders(server.start(testCommand="true"), {"f": 1})
    builders.create("abcd", "efgh", "ijkl")
    until(lambda: len(builders.validations) >= 11, 90)
    server.kill()
    server.start()
    until(lambda: builders.mission()["status"] != "running", 90, every=0.2)

    mission, tasks = builders.mission(), server.ok("GET", "/tasks")
    assert (mission["status"], mission["featuresComplete"], server.ok("GET", "/inbox")) == ("complete", 12, [])
    assert {repo.show(name) for name in "abcdefghijkl"} == {"right"} and len(tasks) == 2 * 13
    assert [len(repo.landed(each["id"])) for each in tasks if each["commit"]] == [1] * 13
    assert builders.purposes(9) == ["build", "validate", "fix", "validate"]
    used = [server.task(each["id"])["usage"] for each in tasks]
    assert mission["spending"]["tokens"] == sum(each["inputTokens"] + each["outputTokens"] for each in used)


def test_three_fixes_are_the_most_and_what_a_person_accepts_is_no_pass(board, sandbox):
    builders = Builders(board, {"a": 9})
    builders.create("a", "b", autopilot=False)
    board.settle()

    assert builders.purposes(3) == ["build", "validate", *["fix", "validate"] * 3] and builders.purposes(5) == []
    (finding,) = builders.part(3)["findings"]
    assert (finding["verdict"], finding["evidence"][0]["command"]) == ("fail", "cat a")
    assert "still fails after 3 fix tasks" in board.page("/inbox") and "wrong4" in board.page("/tasks/FN-8/verdicts")

    assert "chip failed" in board.page("/")
    assert builders.do("parts/3/accept")["obstacles"][0]["reason"] == "It is next, and autopilot is off."
    assert builders.part(3)["findings"][0]["verdict"] == "accepted"
    assert builders.do("start")["status"] == "running" and builders.purposes(5) == ["build"]


def test_no_verdict_stands_without_evidence_and_blocked_and_error_wait_for_a_person(board, repo, sandbox):
    repo.commit({"tracked": "as committed\n"})
    builders = Builders(board)
    tries = [verdict("pass"), verdict("pass", file="a", quote="invented words"), call("run", command="echo right")]
    tries += [honest, call("run", command="echo right | tee tracked"), honest]
    tries += [verdict("blocked", "Give me the key.")]
    builders.validator = lambda asked: each(asked) if callable(each := tries[asked.turn]) else each
    builders.create("a")
    board.settle()

    told = [each["content"] for each in builders.validations[-1].messages if each["role"] == "tool"]
    refusals = ("needs evidence", "does not say", "looks at nothing", "changed tracked files")
    assert [any(words in each for each in told) for words in refusals] == [True] * 4
    assert (builders.part(3)["state"], builders.mission()["obstacles"][0]["taskId"]) == ("blocked", "FN-2")
    assert "Give me the key." in board.page("/inbox")

    builders.validator = lambda asked: Answer("It all looks fine.")
    board.do("FN-2", "steer", text="The key is 7.")
    assert board.settle("FN-2")["status"] == "failed" and "The key is 7." in builders.validations[-1].raw
    assert (builders.part(3)["state"], builders.part(3)["findings"][0]["verdict"]) == ("error", "error")

    builders.validator = honest
    board.do("FN-2", "retry")
    board.settle()
    assert builders.mission()["status"] == "complete" and builders.purposes(3) == ["build", "validate"]

    board.ok("PATCH", "/missions/1/parts/2", {"acceptanceCriteria": ["The file tracked says right"]})
    board.do("FN-1", "revert")
    builders.do("pause")
    board.settle()
    assert builders.part(3)["reason"].startswith("FN-1 was reverted") and builders.mission()["featuresComplete"] == 0


def test_the_cap_stops_calls_and_a_pause_or_a_removal_stops_tasks(board, sandbox):
    builders = Builders(board)
    builders.create("ab", budgetTokens=100)
    board.settle()
    assert builders.script.requests == [] and "spending cap of 100 tokens" in board.page("/inbox")

    builders.do("parts/4/remove")
    builders.do("pause")
    board.ok("PATCH", "/missions/1", {"budgetTokens": 10**6})
    assert (board.settle("FN-1")["status"], board.task("FN-2")["column"]) == ("paused", "archived")

    builders.do("parts/4/restore")
    builders.do("resume")
    board.settle()
    assert builders.mission()["status"] == "complete" and len(board.ok("GET", "/tasks")) == 4


def test_an_interview_drafts_a_mission_that_every_door_edits(board):
    slices = [{"title": "First", "features": [feature("a")]}]
    draft = {"title": "<script>x", "description": "Why.", "milestones": [{"title": "All", "slices": slices}]}
    steps = [call("submit_step", question={"question": "Which files?"}), call("submit_step", draft=draft)]
    board.model.server.answer = lambda asked: steps.pop(0)
    assert "Interview 1 has begun" in cli("plan", "Make", "files")
    board.settle()
    assert "Being planned" in board.page("/missions")
    board.ok("POST", "/interviews/1/answer", {"text": "Only a."})
    board.settle()
    assert board.ok("GET", "/interviews/1")["became"] == "/missions/1" and board.ok("GET", "/tasks") == []

    assert "Feature 4 (pending)" in cli("add", "1", "Make b", "--in", "2", "--position", "0", "--criterion", "It is.")
    post(board, "mission_part_edit", id=1, partId=3, title="Make A")
    mission = Client(board).ok("get", "/missions/1")
    assert mission == json.loads(cli("show", "1", "--json")) and mission["status"] == "draft"
    assert [each["title"] for each in mission["milestones"][0]["slices"][0]["features"]] == ["Make b", "Make A"]
    assert "[no verdict] It is." in cli("part", "show", "1", "4") and "0/2" in cli("list")
    for path in ("", "/1", "/1/settings", "/1/parts/1", "/1/parts/3"):
        assert "<script>x" not in board.page(f"/missions{path}")

    wrong = [("POST", "/1/parts", {"title": "C", "parentId": 3}), ("PATCH", "/1/parts/3", {"parentId": 1})]
    wrong += [("PATCH", "/1", {"workflowId": "builtin:marketing"}), ("POST", "", {"title": " "})]
    assert {board.call(method, f"/api/missions{path}", body)[0] for method, path, body in wrong} == {400}
    assert board.call("POST", "/api/missions/1/parts/3/accept", {})[0] == 409
    assert board.ok("GET", "/missions/1") == mission


def test_whatever_its_tasks_do_a_feature_is_complete_only_on_a_pass_of_all_that_has_landed():
    dice, seen = random.Random(4), set()
    for _ in range(300):
        works, passed = [], False
        for number in range(12):
            part = Part(1, 1, 1, Level.FEATURE, True, False, 0, 3, "It", "", ["one", "two"], [], works=works)
            progress.settle(part)
            seen.add(part.state)
            assert (part.state is State.COMPLETE) == passed and part.fixes <= 3
            assert bool(part.due) + bool(part.reason) + passed == 1
            if not part.due:
                break
            validates, is_lost = part.due is Purpose.VALIDATE, dice.random() < 0.1
            said = {text: None if is_lost else dice.choice(["pass", "fail"]) for text in part.assertions if validates}
            commit = None if validates or is_lost else "c0ffee"
            ending = {"outcome": "landed" if commit else "closed", "archived": False, "deleted": False}
            rest = {"ask": None, "paused": False, "verdicts": said}
            works.append(Work(f"FN-{number}", part.due, "", False, part.basis, commit, **ending, **rest))
            passed = set(said.values()) == {"pass"}
    assert {State.COMPLETE, State.FAILED, State.STOPPED, State.FIXING} <= seen
