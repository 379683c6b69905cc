import random
from io import BytesIO

from fusion.designer import authoring, commands, drafts, edits, files, forms
from fusion.errors import FusionError
from fusion.workflow import library, validation
from tests.designer.support import SMALL, Tab, post, press

OWN = "custom:lint-first"


def imported(board, text=SMALL):
    return post(board, "/workflows/import", file=(BytesIO(text.encode()), "own.yaml"))


def test_a_workflow_is_built_from_forms_and_runs_only_once_it_is_saved(board):
    own = "custom:b-news"
    assert post(board, "/workflows", name="<b> News") == (200, f"/workflows/{own}?node=start")
    page = board.page(f"/workflows/{own}")
    assert "Node start has a wrong option. prompt is required." in page and "flow-node wrong" in page
    assert "<b> News" not in page and "Draft" in board.page("/workflows")
    assert press(board, own, "save")[0] == 400
    assert board.call("POST", "/api/tasks", {"description": "A", "workflowId": own})[1]["code"] == "UNKNOWN_WORKFLOW"

    Tab(board, own, node="start").change(kind="hold", id="wait")
    press(board, own, "add/node", kind="split", label="Fork", after="wait success")
    for label in ("One", "Two", "Three"):
        press(board, own, "add/node", kind="notify", label=label, after="fork")
        Tab(board, own, node=label.lower()).change({"text": "no"})
    Tab(board, own, node="three").press("remove")
    assert "quorum: Input should be" in Tab(board, own, node="fork-join").change({"quorum": "lots"})[1]
    Tab(board, own, node="fork-join").change({"mode": "quorum", "quorum": "2"})
    press(board, own, "add/edge", source="fork-join", when="Failure", target="wait")
    assert "is in a loop" in board.page(f"/workflows/{own}")
    assert "rework: Input should be" in Tab(board, own, edge="fork-join failure").change(rework="-1")[1]
    Tab(board, own, edge="fork-join failure").change(rework="2")
    press(board, own, "add/column", name="Ideas", role="intake", agent="writer")
    Tab(board, own, node="wait").change(column="ideas")
    Tab(board, own, column="doing").change(id="work")
    assert "Move or remove its nodes" in Tab(board, own, column="work").press("remove")[1]
    press(board, own, "add/group", name="Extra", default="true")
    Tab(board, own, node="two").change(group="extra")
    press(board, own, "add/field", label="Size", type="choice", choices="S\r\n L \r\n", card="true")
    assert "exists already" in Tab(board, own, node="one").change(id="two")[1]

    assert press(board, own, "save")[0] == 200
    graph = library.load(own)
    assert [(each.id, each.entry) for each in graph.columns[:2]] == [("ideas", "wait"), ("work", "fork")]
    assert graph.node("fork-join").options == {"mode": "quorum", "quorum": 2} and graph.fields[0].choices == ("S", "L")
    assert graph.regions["fork"].starts == {"one": "one", "two": "two"} and graph.node("two").group == "extra"
    task_id = board.add(text="Go", workflowId=own, fields={"size": "l"})
    board.settle(task_id)
    board.do(task_id, "continue")
    assert board.settle(task_id)["status"] == "done"
    assert "Skipped: its group is not chosen" in board.page(f"/workflows/{own}/dry-run?group=&fast=true&o=")


def test_two_tabs_and_the_api_never_overwrite_each_other_and_every_step_can_be_undone(board):
    imported(board)
    first, second, other_part = (Tab(board, OWN, node=name) for name in ("lint", "lint", "done"))
    at_first = drafts.find(OWN).version
    assert [first.change(label="A")[0], first.change(label="B")[0], other_part.change(label="End")[0]] == [200] * 3
    assert [second.change(label="C")[0], second.press("remove")[0]] == [409, 409]
    assert {press(board, OWN, verb, seen=at_first, text=SMALL)[0] for verb in ("save", "undo", "yaml")} == {409}
    assert library.load(OWN).nodes[0].label == "Lint"

    def labels_after(*verbs):
        assert {press(board, OWN, verb)[0] for verb in verbs} == {200}
        return [node.label for node in drafts.find(OWN).graph.nodes]

    assert labels_after("undo", "undo") == ["A", "Done"] and labels_after("redo") == ["B", "Done"]
    assert labels_after("discard") == ["Lint", "Done"] and labels_after("undo") == ["B", "Done"]

    theirs = board.ok("PUT", f"/workflows/{OWN}", {**board.ok("GET", f"/workflows/{OWN}"), "name": "Theirs"})
    assert "saved from elsewhere" in board.page(f"/workflows/{OWN}") and press(board, OWN, "save")[0] == 409
    assert press(board, OWN, "save", over=theirs["version"])[0] == 200
    assert board.call("PUT", f"/api/workflows/{OWN}", theirs)[1]["code"] == "CHANGED_MEANWHILE"
    board.ok("PUT", f"/workflows/{OWN}", {**theirs, "version": None})
    assert drafts.find(OWN).graph.name == "Theirs"

    press(board, OWN, "use")
    assert "workflow setting of repo" in press(board, OWN, "delete")[1]
    board.set(workflow=None)
    Tab(board, OWN, node="lint").change(label="Unsaved")
    press(board, OWN, "delete")
    assert board.call("GET", f"/api/workflows/{OWN}")[0] == 404 and "Restore" in board.page("/workflows")
    assert imported(board, SMALL.replace("target: done", "target: lost"))[1] == f"/workflows/{OWN}-2"
    assert "names no node lost" in board.page(f"/workflows/{OWN}-2/dry-run")
    post(board, f"/workflows/{OWN}/restore")
    assert (library.load(OWN).name, drafts.find(OWN).graph.nodes[0].label) == ("Theirs", "Unsaved")
    assert "Duplicate it" in Tab(board, "builtin:coding", node="plan").change(label="Mine")[1]


def test_only_a_command_that_was_typed_in_a_form_or_approved_may_run(board):
    def waiting(workflow_id=OWN):
        return [each["command"] for each in board.ok("GET", f"/workflows/{workflow_id}")["unapprovedCommands"]]

    imported(board, SMALL.replace("echo imported", '"echo imported\\n"'))
    tab = Tab(board, OWN, node="lint")
    tab.change({"command": "echo imported"}, label="Sent back")
    press(board, OWN, "save")
    assert waiting() == waiting(board.ok("POST", f"/workflows/{OWN}/duplicate")["id"]) == ["echo imported"]

    tab.change({"command": "echo half"})
    tab.change({"command": "echo typed"})
    press(board, OWN, "save")
    assert waiting() == waiting(board.ok("POST", f"/workflows/{OWN}/duplicate")["id"]) == []
    assert commands.unapproved(files.read(SMALL.replace("imported", "half")))

    press(board, OWN, "yaml", text=SMALL.replace("imported", "pasted"))
    press(board, OWN, "save")
    assert board.settle(board.add(text="Go", workflowId=OWN))["status"] == "waiting"
    assert "echo pasted</pre>" in board.page(f"/workflows/{OWN}")
    for read, status in {"echo typed": 409, "echo pasted": 200}.items():
        assert press(board, OWN, "approve", node="lint", option="command", seen=files.version(read))[0] == status
    assert waiting() == [] and board.settle("FN-1")["status"] == "done"


def test_any_edits_leave_no_name_dangling_and_undo_leads_back_to_the_start(board):
    chance, start = random.Random(8), authoring.duplicate(library.load("builtin:stepwise-coding"))
    for number in range(drafts.MOST_UNDONE - 5):
        graph, sort = drafts.find(start.id).graph, chance.choice(("node", "node", "edge", "column", "group"))
        item = chance.choice(forms.items(graph, sort) or graph.nodes)
        where = (start.id, sort, forms.key_of(item), edits.version(item))
        try:
            match chance.randrange(4):
                case 0:
                    edits.remove(*where)
                case 1:
                    edits.change(*where, {"id": f"n{number}", "when": "other"})
                case _:
                    kind = chance.choice(("split", "foreach", "gate", "end"))
                    edits.add(start.id, "node", {"kind": kind, "after": chance.choice(graph.edges).key})
        except FusionError:
            assert drafts.find(start.id).graph == graph
    graph = drafts.find(start.id).graph
    dangling = [each for each in map(str, validation.problems(graph)) if "unknown" in each or "names no" in each]
    assert graph != start and dangling == [] and "problems" in board.page(f"/workflows/{start.id}?add=node")

    while (draft := drafts.find(start.id)).can_move(-1):
        drafts.move(start.id, draft.version, -1)
    assert draft.graph == start and not draft.is_changed
