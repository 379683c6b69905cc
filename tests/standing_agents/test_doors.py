import json
import random

from click.testing import CliRunner

from fusion.agents import roster
from fusion.agents.schemas import AgentChanges, NewAgent
from fusion.cli import main
from fusion.errors import BadInput
from fusion.store.database import db
from tests.api.test_openapi import Client
from tests.mcp.test_board_server import post
from tests.standing_agents.support import write
from tests.support import TOKEN
from tests.support.model import call


def test_a_name_and_a_role_are_enough_and_bad_input_stores_nothing(board):
    made = board.ok("POST", "/agents", {"name": "Zoë Ann", "role": "executor"})
    assert (made["slug"], made["state"], made["permissions"]["tasks"]) == ("zoe-ann", "idle", "ask")
    names = ("Zoe Ann", "User", "42", "李")
    slugs = [board.ok("POST", "/agents", {"name": name, "preset": "Lead"})["slug"] for name in names]
    assert slugs == ["zoe-ann-2", "agent-user", "agent-42", "agent"]

    wrong = {"slug": "a b", "manager": "nobody", "schedule": "often", "model": "x", "preset": "x", "name": " "}
    wrong |= {"permissions": {"flying": "allow"}, "budgetDollars": -1}
    for field, value in wrong.items():
        assert board.call("POST", "/api/agents", {"name": "New", field: value})[0] in (400, 404), field
    assert board.call("POST", "/api/agents", {"name": "New", "slug": "zoe-ann"})[0] == 409
    assert board.call("GET", f"/api/agents/{10**30}")[0] == board.call("GET", f"/mail/{10**30}")[0] == 404
    assert len(board.ok("GET", "/agents")) == 5


def test_no_changes_of_managers_make_a_circle_or_lose_an_agent_from_the_chart(board):
    dice, managers = random.Random(9), {}
    for number in range(7):
        managers[roster.create(board.project, NewAgent(name=f"A{number}")).id] = None

    def above(agent):
        return [agent, *above(managers[agent])] if agent else []

    def drawn(level, manager=None):
        return {
            key: value
            for each in level
            for key, value in ({each["id"]: manager} | drawn(each["reports"], each["id"])).items()
        }

    for step in range(60):
        agent, manager = dice.choice(list(managers)), dice.choice([None, *managers])
        if step % 20 == 19:
            roster.delete(agent)
            heir = managers.pop(agent)
            managers = {each: heir if over == agent else over for each, over in managers.items()}
            assert drawn(board.ok("GET", "/agents/org-tree")) == managers
            continue
        try:
            roster.change(agent, AgentChanges(manager=manager))
        except BadInput:
            assert agent in above(manager)
        else:
            assert agent not in above(manager)
            managers[agent] = manager


def test_every_door_shows_the_same_team_and_pages_make_no_more_queries_for_a_larger_one(board, team):
    def cli(*words):
        result = CliRunner().invoke(main, words)
        assert result.exit_code == 0, result.output
        return result.output

    def form(path, **fields):
        return board.client.post(path, data=fields, headers={"Authorization": f"Bearer {TOKEN}"}).status_code

    def queries(path):
        made = []
        db.connection().set_trace_callback(made.append)
        assert "<script>x" not in board.page(path)
        db.connection().set_trace_callback(None)
        return len(made)

    def grow(name, **fields):
        agent = team.add(
            name, [write("user", "<script>x"), call("task_create", title="T", description="<script>x")], **fields
        )
        task = board.do(board.add(), "pause")["id"]
        post(board, "task_assign", id=task, agentId=agent)
        board.settle()

    grow("<script>x")
    cli("agent", "add", "Ada", "--preset", "engineer", "--manager", "script-x", "--permit", "mail=ask", "--paused")
    assert form("/agents/2/settings", **{"may-files": "block", "skills": "a, b", "budgetDollars": "2.5"}) == 303
    assert form("/agents/1/memory", content="A fact.") == 303 and cli("agent", "memory", "1") == "A fact.\n"
    ada = json.loads(cli("agent", "show", "ada", "--json"))
    assert ada == team.agent(2) and (ada["skills"], ada["budgetDollars"], ada["state"]) == (["a", "b"], 2.5, "paused")
    assert (ada["permissions"]["files"], ada["permissions"]["mail"]) == ("block", "ask")
    assert cli("agent", "chart") == "You\n  <script>x (script-x), engineer\n    Ada (ada), engineer\n"
    assert [each["slug"] for each in json.loads(post(board, "agent_list"))] == ["script-x", "ada"]
    assert "description: <script>x" in cli("mail", "approvals") and "script-x → user" in cli("mail", "list", "--unread")

    tabs = [f"/agents/1/{tab}" for tab in ("runs", "tasks", "mail", "memory", "spend", "settings", "runs/1")]
    lists = ["/agents", "/agents/chart", "/agents/presets", "/agents/new", "/api/agents", "/tasks/FN-1/assign"]
    letters = ["/mail?view=all", "/mail/2", "/mail/new", "/mail/approvals", "/mail/approvals/1", "/inbox"]
    pages = [*tabs, *lists, *letters]
    board.page("/inbox")
    few = [queries(path) for path in pages]
    for name in ("Bob", "Cy"):
        grow(name, manager="script-x")
    assert [queries(path) for path in pages] == few

    documented = Client(board)
    for path in ("", "/org-tree", "/presets", "/1", "/1/runs", "/1/runs/1/logs", "/1/spend", "/1/tasks", "/1/memory"):
        documented.ok("get", f"/agents{path}")
    for path in ("/mail", "/mail/1", "/approvals", "/tasks/FN-1/assignment"):
        documented.ok("get", path)
    assert "Created FN-4" in cli("mail", "approve", "1") and "Sent to script-x" in cli("mail", "reply", "2", "Good")
