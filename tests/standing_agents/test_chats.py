import json

from click.testing import CliRunner

from fusion.cli import main
from fusion.demo.chat_server import Answer
from tests.acp.support import Small
from tests.api.test_openapi import Client
from tests.support.model import call

KINDS = ("user", "text")


def spoken(board):
    return [(each["kind"], each["text"]) for each in board.ok("GET", "/chats/1/messages") if each["kind"] in KINDS]


def test_a_chat_about_a_task_reads_its_files_and_passes_them_to_the_task_that_it_makes(board, team, tmp_path):
    about = board.do(board.add(text="Mend the gutter"), "pause")["id"]
    (notes := tmp_path / "notes.txt").write_text("It drips at the corner.")
    asked = []
    answers = [Answer("It is <b>paused</b>."), call("task_create", title="Corner", description="Seal it.")]
    answers += [Answer("I have asked."), call("reply", summary="Welcome.")]
    board.model.server.answer = lambda request: asked.append(request) or answers.pop(0)

    begun = CliRunner().invoke(main, ["chat", "say", "Why?", "--task", about, "--attach", str(notes), "--json"])
    assert json.loads(begun.output)["status"] == "queued"
    board.ok("POST", "/chats/1/messages", {"text": "And when?"})
    board.settle()
    assert all(each in asked[0].prompt for each in ("Mend the gutter", "It drips", "Why?", "And when?"))
    assert "reply" not in asked[0].tools and "<b>paused" not in board.page("/chats/1")

    team.restart()
    board.ok("POST", "/chats/1/messages", {"text": "Make a task."})
    board.settle()
    assert "It is <b>paused</b>." in asked[1].raw and "Why?" not in asked[1].messages[-1]["content"]
    assert "Approve once" in board.page("/chats/1") and len(board.ok("GET", "/tasks")) == 1

    team.decide(team.pending()[0], "approve")
    board.do("FN-2", "pause")
    assert [each["name"] for each in board.ok("GET", "/tasks/FN-2/attachments")] == ["notes.txt"]
    board.ok("POST", "/chats/1/messages", {"text": "Thanks."})
    board.settle()
    assert "was approved. Created FN-2" in asked[-1].raw
    assert spoken(board)[-3:] == [("text", "I have asked."), ("user", "Thanks."), ("text", "Welcome.")]
    assert Client(board).ok("get", "/chats")[0]["status"] == "done" and team.agent(1)["spent"]["tokens"] > 0


def test_a_chat_obeys_its_agent_s_budget_and_pause_and_works_with_an_outside_agent(board, team):
    small = Small(board)
    small.script(ready=[[("say", "From outside.")]])
    ada = team.add("Ada", budgetTokens=1)
    board.ok("POST", "/chats", {"text": "Say ready", "agentId": "ada"})
    board.settle()
    assert "Ada has 1 left of 1 token" in board.ok("GET", "/chats/1")["reason"]

    team.change(ada, budgetTokens=10**6, model="acp:small")
    board.ok("POST", "/chats/1/messages", {"text": "ready"})
    board.settle()
    assert spoken(board)[-1] == ("text", "From outside.")

    team.do(ada, "pause")
    wrong = [("/1/messages", {"text": "Hi"}), ("", {"text": " "}), ("", {"text": "Hi", "taskId": "FN-9"})]
    assert [board.call("POST", f"/api/chats{path}", body)[0] for path, body in wrong] == [409, 400, 404]
    assert len(board.ok("GET", "/chats")) == len(board.ok("GET", "/agents")) == 1
