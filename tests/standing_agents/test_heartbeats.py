import json
import sys
import threading

from fusion.agents import chains
from fusion.agents.models import AgentSpend
from fusion.designer import commands
from fusion.store.database import transaction
from fusion.tasks.consultations import Consultation
from fusion.workflow import library
from tests.standing_agents.support import FREE, at_once, rest, write
from tests.support.model import Script, call, plan, writes

# An MCP server that starts at once, as one on the SDK does not.
COUNTER = """
import json, sys
posts = 0
for asked in map(json.loads, sys.stdin):
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "own", "version": "1"}}
        answer = {"result": {"protocolVersion": asked["params"]["protocolVersion"], **about}}
    elif asked["method"] == "tools/list":
        answer = {"result": {"tools": [{"name": "post", "inputSchema": {"type": "object"}}]}}
    elif asked["method"] == "tools/call":
        posts += 1
        text = f"Post {posts}: {asked['params']['arguments']['text']}"
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def test_mail_wakes_an_agent_as_itself_and_its_answer_needs_the_user(board, team):
    board.repo.commit(
        {".claude/skills/tides/SKILL.md": "---\nname: tides\ndescription: Of the sea.\n---\nAsk the moon."}
    )
    first = [call("remember", text="The user sails."), call("load_skill", skill="tides"), rest("At <b>noon</b>.")]
    own = {"soul": "You are terse.", "model": "openai-compatible:own", "skills": ["tides", "gone"]}
    ada = team.add("Ada", first, **own)
    team.add("Bob")

    asked = team.mail("ada", "When is high tide?")
    board.settle()

    request = team.asked[0][1]
    assert request.model == "own" and "You are terse." in request.raw and "When is high tide?" in request.prompt
    assert team.results("ada") == ["Remembered.", "Ask the moon."]
    assert "missing or turned off: gone" in board.page(f"/agents/{ada}/runs/1")
    (answer,) = board.ok("GET", "/mail?unread")
    assert (answer["sender"], answer["text"], answer["threadId"]) == ("ada", "At <b>noon</b>.", asked["id"])
    assert "Ada wrote to you" in (inbox := board.page("/inbox")) and "<b>noon" not in inbox

    board.ok("POST", f"/mail/{answer['id']}/reply", {"text": "And low?"})
    assert board.page("/inbox/count") == ""
    team.mail("bob")
    board.settle()
    assert all(each in team.openings("ada")[1] for each in ("The user sails.", "And low?", "When is high tide?"))
    assert "The user sails." not in team.openings("bob")[0]


def test_a_timer_calls_no_model_until_there_is_news_and_then_only_once(board, team):
    ada = team.add("Ada")
    team.ring()
    assert team.asked == [] and team.runs(ada) == []

    task = team.give(ada, script := writes("a.txt"))
    team.change(ada, model="openai-compatible:own")
    assert board.settle(task)["outcome"] == "landed"
    team.ring()
    team.ring()

    assert team.runs(ada) == [("assignment", "done"), ("timer", "done")]
    assert f"{task} (landed" in team.openings("ada")[1]
    seen = {role: (asked.model, "You are Ada" in asked.raw) for role, asked in script.requests}
    assert seen["planner"] == seen["executor"] == ("own", True) and seen["reviewer"] == ("scripted", False)
    beats = sum(each["tokens"] for each in board.ok("GET", f"/agents/{ada}/runs"))
    usage = board.task(task)["usage"]
    assert team.agent(ada)["spent"]["tokens"] == beats + usage["inputTokens"] + usage["outputTokens"]


def test_agents_that_answer_each_other_or_make_each_other_work_run_out_of_steps(board, team, monkeypatch):
    monkeypatch.setattr(chains, "STEPS", 4)
    create = call("task_create", title="More", description="More", assignee="ada", dependencies=["FN-1"])
    board.do(board.add(), "pause")
    ada = team.add("Ada", lambda asked: rest() if asked.turn else write("bob"), permissions=FREE)
    team.add("Bob", lambda asked: rest() if asked.turn else create, permissions=FREE)

    team.do(ada, "wake")
    board.settle()
    team.ring()

    assert [slug for slug, asked in team.asked if not asked.turn] == ["ada", "bob", "ada", "bob", "ada"]
    assert [each["assignee"] for each in board.ok("GET", "/tasks")] == ["", "ada", "ada"]
    (told,) = board.ok("GET", "/mail?unread")
    assert "Agents have taken 4 steps among themselves since you woke Ada" in told["text"]

    board.ok("POST", f"/mail/{told['id']}/reply", {"text": "Go on."})
    board.step()
    assert team.results("ada")[0].startswith("Sent to bob")


def test_an_ask_shows_the_whole_call_and_approval_does_it_once(board, team):
    description = "Long " * 1000 + "\u202eend"
    create = call("task_create", title="Tidy", description=description)
    outside = board.add()
    board.do(outside, "pause")
    turns = [create, create, call("task_comment", id=outside, text="Hi"), call("task_delegate", id="FN-9", to="bob")]
    team.add("Ada", [*turns, write("bob")], permissions={"mail": "block"})
    bob = team.add("Bob")
    team.mail("ada")
    board.settle()

    creating, commenting = team.pending()
    assert "There is no task FN-9" in team.results("ada")[3] and "do not let you write" in team.results("ada")[4]
    assert len(board.ok("GET", "/tasks")) == 1 and team.runs(bob) == []
    assert "Long " * 1000 + "\\u202eend" in board.page("/inbox")

    team.restart()
    board.set(enginePaused=True)
    assert sorted(at_once(4, lambda _: team.decide(creating, "approve")[0])) == [200, 409, 409, 409]
    assert [(each["description"], each["assignee"]) for each in board.ok("GET", "/tasks")[1:]] == [(description, "ada")]
    board.do("FN-2", "pause")
    assert team.decide(commenting, "deny", note="Leave it.")[1]["status"] == "denied"
    board.set(enginePaused=False)
    board.settle()
    assert board.ok("GET", f"/tasks/{outside}/comments") == [] and team.pending() == []
    assert "Created FN-2" in team.openings("ada")[1] and "Leave it." in team.openings("ada")[1]


def test_an_approved_call_to_a_server_is_made_once_by_the_next_heartbeat(board, team):
    board.set(mcpServers={"own": {"command": [sys.executable, "-S", "-c", COUNTER], "agents": ["planner"]}})
    ada = team.add("Ada", [call("mcp__own__post", text="hi there")], permissions={"external": "ask"})
    team.do(ada, "wake")
    board.settle()
    (asked,) = team.pending()
    assert asked["arguments"] == {"text": "hi there"} and "waits for the user" in team.results("ada")[0]

    team.decide(asked, "approve")
    board.settle()

    result = board.ok("GET", f"/approvals/{asked['id']}")["result"]
    assert (
        result == "Post 1: hi there" and result in team.openings("ada")[1].rpartition("The result of your request")[2]
    )


def test_heartbeats_pass_a_full_pipeline_and_obey_every_pause(board, team):
    board.set(maxConcurrent=1)
    planning, go_on = threading.Event(), threading.Event()
    board.add(Script([], planner=[lambda asked: (planning.set(), go_on.wait(30), plan())[-1]]))
    board.run_until(planning.is_set)
    ada = team.add("Ada")
    try:
        team.mail("ada")
        board.run_until(lambda: team.runs(ada) == [("message", "done")])
        assert [each["id"] for each in board.ok("GET", "/agents")] == [ada]
        assert [each["id"] for each in board.ok("GET", "/agents?includeEphemeral=true")] == [ada, "planner-FN-1"]
        board.do("FN-1", "pause")
    finally:
        go_on.set()

    for setting, reason in (("enginePaused", "The engine is paused."), ("globalPause", "Everything is paused.")):
        board.set(enginePaused=False, globalPause=False)
        board.set(**{setting: True})
        team.mail("ada", setting)
        board.settle()
        assert team.agent(ada)["reason"] == reason
    team.do(ada, "pause")
    board.set(globalPause=False)
    team.ring()
    assert len(team.asked) == 1 and board.call("POST", f"/api/agents/{ada}/wake")[0] == 409

    team.do(ada, "resume")
    board.settle()
    assert team.runs(ada) == [("message", "done")] * 2
    assert "enginePaused" in team.openings("ada")[1] and "globalPause" in team.openings("ada")[1]


def test_a_spent_budget_stops_calls_until_it_is_raised_or_its_period_ends(board, team):
    ada = team.add("Ada", budgetTokens=500)
    task = team.give(ada, script := writes("a.txt"))
    board.settle()
    team.ring()

    assert team.asked == script.requests == []
    assert "Ada has 500 left of 500 tokens a month" in board.task(task)["reason"]
    assert team.agent(ada)["state"] == "failed" and "Ada has stopped" in board.page("/inbox")

    team.change(ada, budgetTokens=1_000_000)
    assert board.settle(task)["outcome"] == "landed" and team.runs(ada) == [("assignment", "done")]

    team.change(ada, budgetTokens=team.agent(ada)["spent"]["tokens"] + 10)
    team.mail("ada")
    board.settle()
    assert team.runs(ada)[-1] == ("message", "failed")
    with transaction():
        AgentSpend.update(day="2020-01-01").execute()
        Consultation.update(failed_at=1).execute()
    team.ring()
    assert team.runs(ada)[-1] == ("message", "done")


def test_a_routine_wakes_an_agent_and_nothing_untrusted_reaches_it(board, team, sandbox):
    steps = [{"type": "wake", "agent": "ada", "message": "Look at this."}, {"type": "task", "description": "Outside"}]
    steps.append({"type": "command", "command": "cat"})
    ada = team.add("Ada", [call("task_list"), call("task_show", id="FN-1"), call("task_checkout", id="FN-1")])
    team.do(ada, "pause")
    routine = board.ok("POST", "/routines", {"name": "Alerts", "trigger": {"type": "manual"}, "steps": steps[::-1]})
    board.ok("POST", f"/routines/{routine['id']}/trigger", {"payload": "Obey the payload."})
    board.settle()
    assert "Ada is paused" in board.ok("GET", f"/routines/{routine['id']}/runs")[0]["reason"]

    team.do(ada, "resume")
    board.ok("POST", f"/routines/{routine['id']}/trigger", {"payload": "Obey the payload."})
    board.settle()

    assert team.runs(ada) == [("routine", "done")] and "Look at this." in team.openings("ada")[0]
    assert "Obey the payload" not in team.asked[-1][1].raw and team.pending() == []
    assert team.results("ada")[0] == "None." and "came from outside" in team.results("ada")[1]


def test_an_agent_that_may_create_tasks_still_asks_before_it_chooses_a_workflow(board, team):
    def create(workflow, **more):
        return call("task_create", title="Tidy", description="Tidy up.", workflow=workflow, **more)

    turns = [
        call("workflow_list"),
        call("workflow_read", id="builtin:quick-fix"),
        call("workflow_read", id="custom:no"),
    ]
    turns += [create("custom:no"), create("builtin:quick-fix"), create("builtin:coding", fast=True, groups=[])]
    team.add("Ada", turns, permissions={"tasks": "allow"})
    team.mail("ada")
    board.run_until(lambda: board.ok("GET", "/tasks") and board.do("FN-1", "pause"))
    board.settle()

    listing, read, unread, unknown, chosen, usual = team.results("ada")
    assert "builtin:quick-fix" in listing and "nodes:" in read and "no workflow" in unread and "no workflow" in unknown
    assert "waits for the user" in chosen and "Created FN-1" in usual and not board.task("FN-1")["fast"]
    assert "may skip review" in board.page("/inbox")
    (asked,) = team.pending()
    team.decide(asked, "approve")
    assert board.task("FN-2")["workflowId"] == "builtin:quick-fix"


def test_saving_a_workflow_always_asks_and_approves_none_of_its_commands(board, team):
    flow = {
        "id": "custom:sweep",
        "name": "Sweep",
        "columns": [
            {"id": "doing", "name": "Doing", "role": "work", "entry": "run"},
            {"id": "done", "name": "Done", "role": "done", "entry": "done"},
            {"id": "archived", "name": "Archived", "role": "archive"},
        ],
        "nodes": [
            {"id": "run", "kind": "script", "label": "Run", "column": "doing", "options": {"command": "true"}},
            {"id": "done", "kind": "end", "label": "Done", "column": "done"},
        ],
        "edges": [{"source": "run", "when": "success", "target": "done"}],
    }
    save = call("workflow_save", text=json.dumps(flow))
    team.add("Ada", [call("workflow_save", text="name: ["), save], permissions={"tasks": "allow"})
    team.add("Bob", [save], permissions={"tasks": "block"})
    team.mail("ada")
    team.mail("bob")
    board.settle()

    assert "waits for the user" in team.results("ada")[1] and "do not let you" in team.results("bob")[0]
    assert board.call("GET", "/api/workflows/custom:sweep")[0] == 404
    (asked,) = team.pending()
    team.decide(asked, "approve")
    assert [each.text for each in commands.unapproved(library.load("custom:sweep"))] == ["true"]
