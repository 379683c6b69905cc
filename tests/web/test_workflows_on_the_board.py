import html
import json
import re
from dataclasses import replace
from io import BytesIO

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.cli.watching.view import View
from fusion.notices import deliveries
from fusion.store.events import Event
from fusion.tasks import origins
from fusion.tasks.schemas import NewTask
from fusion.workflow import library
from fusion.workflow.graph import FieldType, TaskField
from tests.planning.support import Session, Talk, draft
from tests.support import TOKEN
from tests.support.model import Script, bash, call, writes
from tests.workflow.support import graph, result, saved

MARKETING = library.load("builtin:marketing")
CHOSEN = {"workflowId": MARKETING.id, "groups": [], "fast": True, "fields": {"channel": "Blog"}}


def columns(board, path="/"):
    sections = re.findall(r'<section id="pile-(.+?)"(.*?)</section>', board.page(path), re.DOTALL)
    return {name: sorted(re.findall(r'data-task="(.+?)"', body)) for name, body in sections}


def words(board, path):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", board.page(path))).split())


def post(board, path, **form):
    headers = {"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"}
    return html.unescape(board.client.post(path, data=form, headers=headers).text)


def listed(board, query):
    return [each["id"] for each in board.ok("GET", f"/tasks?{query}")]


def within(task):
    return {key: task[key] for key in CHOSEN}


@pytest.fixture
def fusion(board, monkeypatch):
    monkeypatch.chdir(board.repo.path)
    return lambda *given: CliRunner().invoke(main, given).output


def test_every_card_stands_somewhere_and_moves_by_the_roles_of_columns(board, fusion):
    board.add()
    assert 'aria-label="Workflows"' not in board.page("/")
    board.add(**CHOSEN, column="drafting")
    board.add(workflowId="Lead generation", column="in-review")

    assert columns(board) == {
        "triage": ["FN-1"],
        "todo": [],
        "in-progress": ["FN-2"],
        "in-review": ["FN-3"],
        "done": [],
    }
    assert "Marketing · Drafting Something to do Channel Blog" in words(board, "/")
    own = "/?workflow=builtin:marketing"
    assert columns(board, own) == {"brief": [], "drafting": ["FN-2"], "editorial": [], "done": []}
    assert "Drafting 1 Agent: Writer" in words(board, own)
    assert columns(board, "/?q=workflow:marketing+something")["in-progress"] == ["FN-2"]
    assert re.findall(r'id="row-(.+?)"', board.page("/list?sort=-column")) == ["FN-3", "FN-2", "FN-1"]
    assert listed(board, "column=in-progress") == listed(board, "column=Drafting") == ["FN-2"]
    assert (listed(board, "column=editorial"), board.call("GET", "/api/tasks?column=no")[0]) == ([], 400)
    assert "[Marketing · Drafting]" in fusion("task", "list")
    assert fusion("task", "list", "--workflow", "marketing").startswith("Drafting (1)")

    # Marketing calls its last column Ready, and a drop on a column of that name and role must not close the task.
    assert "no column of that kind" in post(board, "/tasks/FN-2/move", column="ready", role="ready")
    assert "FN-2 is in Editorial" in post(board, "/tasks/FN-2/move", column="in-review", role="review")
    assert "Moved 2 tasks" in post(board, "/list", ids=["FN-2", "FN-3"], action="move:triage:intake")
    assert [board.task(each)["column"] for each in ("FN-2", "FN-3")] == ["brief", "sourcing"]

    board.set(workflow="builtin:quick-fix")
    assert columns(board) == {"todo": ["FN-1", "FN-2", "FN-3"], "in-progress": [], "in-review": [], "done": []}
    for wrong in ("custom:none", "builtin:race-attempt"):
        assert board.call("PUT", "/api/settings", {"workflow": wrong})[1]["code"] == "UNKNOWN_WORKFLOW"


def test_a_task_outlives_its_column_its_fields_and_its_workflow(board):
    first = graph({"wait": "hold"}, "wait success done", fields=[{"id": "size", "label": "Size", "type": "number"}])
    board.set(workflow=saved(first))
    board.add(fields={"size": 3})
    renamed = (replace(first.columns[0], id="making", name="Making"), *first.columns[1:])
    nodes = (replace(first.nodes[0], column="making"), *first.nodes[1:])
    saved(replace(first, columns=renamed, nodes=nodes, fields=(TaskField("who", "Who", FieldType.TEXT, True),)))

    assert columns(board) == {"making": ["FN-1"], "done": []}
    assert '<p class="whence">Doing</p>' in board.page("/")
    assert board.do("FN-1", "duplicate")["fields"] == {"size": 3}
    assert board.call("POST", "/api/tasks", {"description": "x"})[1]["code"] == "MISSING_FIELD"
    alert, _ = origins.file(board.project, NewTask(description="x"), origins.Cause("alert", "1", "It"), trusted=True)
    assert alert.column == "making"

    library.delete(first.id)
    assert columns(board)["in-progress"] == ["FN-1", "FN-2", "FN-3"]
    assert "custom:own, does not exist" in words(board, "/")
    assert "custom:own (does not exist)" in words(board, "/settings")
    assert sum(map(len, columns(board, "/?workflow=custom:own").values())) == 3


def test_every_door_takes_a_workflow_with_its_groups_and_fields(board, fusion, tmp_path):
    form = {"workflowId": MARKETING.id, "drawnFor": MARKETING.id, "fast": ["false", "true"], "field-channel": "blog"}
    post(board, "/tasks", description="By form", **form, **{"field-due": ""})
    options = ("--workflow", "marketing", "--group", "none", "--fast", "--field", "channel=blog")
    fusion("task", "create", "By command", *options)
    board.do("FN-1", "duplicate")
    board.ok("POST", "/todo-lists", {"name": "Later"})
    board.ok("POST", "/todo-lists/1/items", {"text": "An item"})
    post(board, "/todos/1/task", **form)
    interview = Session.start(board, Talk(draft()), **CHOSEN)
    board.ok("POST", "/tasks/bulk", {"ids": listed(board, ""), "action": "pause"})
    interview.settled()
    interview.do("create-task")
    rows = b"Title,Workflow,Channel,Groups,Fast,Colour\r\nBy row,Marketing,BLOG,none,Yes,red\r\n"
    assert board.ok("POST", "/tasks/import", rows)["notes"] == ["These fields were not read: Colour."]
    (tmp_path / "list.md").write_text("- [ ] By checklist")
    fusion("task", "import", str(tmp_path / "list.md"), *options)
    board.ok("POST", "/tasks/import", [{**board.task("FN-1"), "description": "From another board"}])
    assert [within(each) for each in board.ok("GET", "/tasks")] == [CHOSEN] * 8

    assert "NAME=VALUE" in fusion("task", "create", "x", "--field", "channel")
    wrong = board.call("POST", "/api/tasks/import?dryRun&workflowId=marketing", b"title,due\nx,soon")
    assert wrong[1]["error"].startswith("Row 2: Due must be a date")
    assert board.call("POST", "/api/interviews", {"description": "x", "groups": ["no"]})[0] == 400

    # Without scripts, a form can come with the options of the workflow that was chosen before.
    stale = {"description": "Plain", "workflowId": MARKETING.id, "drawnFor": library.DEFAULT, "groups": "plan-review"}
    assert re.search(r'>Plain</textarea>.*name="field-channel"', post(board, "/share/again", **stale), re.DOTALL)
    post(board, "/tasks", **stale)
    assert board.task("FN-9")["groups"] == ["sign-off"]

    post(
        board,
        "/tasks/FN-1/edit",
        drawnFor="x",
        groups="sign-off",
        fast="false",
        **{"field-channel": "", "field-audience": "<b>Ops"},
    )
    assert within(board.task("FN-1")) == {
        **CHOSEN,
        "groups": ["sign-off"],
        "fast": False,
        "fields": {"audience": "<b>Ops"},
    }
    assert "Channel Not set Audience <b>Ops" in words(board, "/tasks/FN-1")


def test_a_task_with_no_git_leads_with_its_documents_and_is_let_past_its_hold(board):
    board.settle(board.add(Script([], author=[result("The aim"), result("The piece")]), workflowId="marketing"))

    page = words(board, "/tasks/FN-1")
    assert page.index("The piece") < page.index("The aim") < page.index("Request")
    assert "Changes" not in page and "planning" not in page and "Tests" not in words(board, "/tasks/FN-1/evidence")
    assert all('action="/tasks/FN-1/continue"' in board.page(each) for each in ("/", "/inbox", "/tasks/FN-1"))
    view = View(board.project)
    view.read()
    view.press("c")
    assert board.task("FN-1")["status"] == "done"
    assert "No commit" not in words(board, "/")


def test_a_command_is_shown_whole_and_exact(board):
    command = "if true;  then\n\n\techo '<b>" + "long " * 250 + "' \nfi"
    own = saved(graph({"run": ("script", {"command": command})}, "run success done"), approved=False)
    board.settle(board.add(workflowId=own))

    for path in ("/", "/inbox", "/tasks/FN-1"):
        shown = re.search(r'<pre class="command">(.*?)</pre>', board.page(path), re.DOTALL)[1]
        assert html.unescape(re.sub("</?code>", "", shown)) == command


def test_strands_are_parts_of_their_owner_until_one_needs_a_person(board, fusion):
    nodes = {"fork": "split", "ci": ("hold", {"event": "green"}), "ok": "hold", "meet": "join"}
    edges = ("fork ci ci", "fork ok ok", "ci success meet", "ok success meet", "meet success done")
    board.settle(board.add(text="Release", workflowId=saved(graph(nodes, *edges))))

    assert columns(board)["in-progress"] == ["FN-1", "FN-3"]
    assert "ci , queued ok , waiting" in words(board, "/") and "Part of Release" in words(board, "/inbox")
    assert [(each["queued"], each["needsYou"]) for each in board.ok("GET", "/overview")] == [(1, 1)]
    assert "FN-2" not in words(board, "/activity") and "FN-2" in words(board, "/activity?everything=true")
    told = deliveries.without_strands(list(Event.select().where(Event.kind << ("task:created", "task:waiting"))))
    assert [(each.subject, each.kind) for each in told] == [("FN-1", "task:created"), ("FN-3", "task:waiting")]
    assert "Send green" in words(board, "/tasks/FN-2")

    fusion("task", "continue", "FN-3")
    assert board.refused("FN-1", "events", name="red") == (400, "UNKNOWN_EVENT")
    assert json.loads(fusion("task", "event", "FN-1", "green", "build", "7", "--json"))["id"] == "FN-1"
    assert "Sent the event green" in post(board, "/tasks/FN-2/events", name="green", value="build 8")
    assert board.settle("FN-1")["status"] == "done"
    assert (columns(board)["done"], columns(board, "/archive")) == (["FN-1"], {"archived": []})


def test_the_page_of_a_task_that_pause_all_holds_up_can_resume(board):
    board.add()
    board.set(globalPause=True)
    post(
        board,
        html.unescape(re.search(r'action="(/settings/globalPause.*?)"', board.page("/tasks/FN-1"))[1]),
        paused=False,
    )

    assert "Resume all" not in words(board, "/tasks/FN-1") and not board.ok("GET", "/settings")["globalPause"]


def test_a_hand_over_lasts_through_a_return_with_files_and_ends_with_the_approval(board):
    board.set(testCommand="test -e fixed || test ! -e later || test ! -e a")
    first = [bash("echo a > a"), call("task_done", summary="Did it.", hand_over="It is billing.")]
    script = Script([*first, *writes("b").executor, *writes("fixed").executor])
    board.settle(board.add(script, workflowId="quick-fix"))
    post(board, "/tasks/FN-1/review", verdict="return", files=(BytesIO(b"Totals differ"), "log.txt"))
    assert "It is billing." in board.settle("FN-1")["reason"]
    assert "log.txt" in script.told("executor", 2)

    board.repo.commit({"later": ""})
    board.do("FN-1", "merge")
    assert board.settle("FN-1")["outcome"] == "landed"
    assert len(script.asked("executor")) == 6


def test_another_workflow_stops_the_old_one_and_drops_its_plan(board):
    script = writes("a")
    board.step_to(board.add(script), "plan-review")
    board.tick()
    assert 'name="field-channel"' in board.page(f"/tasks/FN-1/edit?workflowId={MARKETING.id}")
    post(board, "/tasks/FN-1/edit", workflowId="builtin:quick-fix", drawnFor=library.DEFAULT, groups="plan-review")
    board.engine.wait(10)

    task = board.task("FN-1")
    assert (task["workflowId"], task["node"], task["groups"], task["plan"]) == (
        "builtin:quick-fix",
        "prepare",
        [],
        None,
    )
    assert board.timeline("FN-1")[-2:] == ["Changed the workflow from Coding to Quick fix.", "Started again."]
    board.page("/tasks/FN-1/workflow")

    board.step_to("FN-1", "execute")
    status, refusal = board.call("PATCH", "/api/tasks/FN-1", {"workflowId": "coding"})
    assert (status, refusal["code"]) == (409, "WORKFLOW_FIXED")
    assert board.ok("PATCH", "/tasks/FN-1", {"workflowId": "Quick fix"})["node"] == "execute"
    assert 'name="workflowId"' not in board.page("/tasks/FN-1/edit")


def test_another_workflow_keeps_what_fits_and_starts_nothing_that_waits_for_a_person(board):
    fields = [{"id": "channel", "label": "Channel"}, {"id": "audience", "label": "Size", "type": "number"}]
    fields.append({"id": "who", "label": "Who", "required": True})
    own = saved(graph({"wait": "hold"}, "wait success done", fields=fields))
    new = NewTask.parse({**CHOSEN, "description": "x", "fields": {"channel": "Blog", "audience": "Ops"}})
    origins.file(board.project, new, origins.Cause("alert", "1", "an alert"), trusted=False)

    for wrong, code in ((own, "MISSING_FIELD"), ("builtin:race-attempt", "UNKNOWN_WORKFLOW")):
        assert board.call("PATCH", "/api/tasks/FN-1", {"workflowId": wrong})[1]["code"] == code
    task = board.ok("PATCH", "/tasks/FN-1", {"workflowId": own, "fields": {"who": "Me"}})
    assert within(task) == {**CHOSEN, "workflowId": own, "fields": {"channel": "Blog", "who": "Me"}}
    assert "until you start it" in task["reason"]
    assert "until you start it" in board.ok("PATCH", "/tasks/FN-1", {"description": "y"})["reason"]

    board.add(race=["openai:a", "openai:b"])
    assert "has no race" in board.call("PATCH", "/api/tasks/FN-2", {"workflowId": "quick-fix"})[1]["error"]
