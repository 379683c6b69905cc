import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.overview import recap
from fusion.tasks import configuration
from fusion.web import diagram
from tests.support import TOKEN
from tests.support.model import Script, call, writes
from tests.support.repo import Repo

AS_HTMX = {"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"}


def ids(html, prefix):
    return re.findall(rf'id="{prefix}-(FN-\d+)"', html)


def post(board, path, **form):
    return board.client.post(path, data=form, headers=AS_HTMX).text


def test_needs_you_lists_all_that_waits_in_any_project_longest_first(board, tmp_path):
    board.set(autoMerge=False)
    asking, reviewed = board.add(Script([call("ask_user", question="Tea or <i>coffee</i>?")])), board.add(writes("a"))
    board.settle()
    failing = board.settle(board.add(Script([], [call("submit_plan")])))["id"]
    paused = board.add(Script([call("ask_user", question="Never mind")]))
    board.settle()
    board.do(paused, "pause")
    other = configuration.add_project(str(Repo(tmp_path / "other").path))
    board.ok("PUT", f"/settings?projectId={other.id}", {"requirePlanApproval": True})
    planned = board.settle(board.add(writes("b"), projectId=other.id))["id"]

    page = board.page("/inbox")
    assert ids(page, "need") == [asking, reviewed, failing, planned]
    assert re.findall(r"</svg> (Question|Review|Stopped|Approval)<", page) == [
        "Question",
        "Review",
        "Stopped",
        "Approval",
    ]
    assert "Tea or &lt;i&gt;coffee" in page and "<span>other</span>" in page
    assert board.page("/inbox/count") == "4"
    assert [(each["id"], each["kind"]) for each in board.ok("GET", "/inbox")][-1] == (planned, "approval")
    health = {each["name"]: each for each in board.ok("GET", "/overview")}
    assert (health["repo"]["needsYou"], health["repo"]["problems"]) == (3, [])
    assert health["other"]["problems"] == ["It has no test command, so every landing waits for you."]

    board.do(asking, "archive")
    configuration.remove_project(other)
    assert ids(board.page("/inbox"), "need") == [reviewed, failing]


def test_what_landed_stays_through_a_reload_and_goes_with_the_next_visit(board):
    board.page("/inbox")
    first = board.settle(board.add(writes("a")))["id"]
    board.do(first, "archive")
    board.add(column="done")
    assert ids(board.page("/inbox"), "landed") == ids(board.page("/inbox"), "landed") == [first]
    assert "cost unknown" in board.page("/inbox")

    second = board.settle(board.add(writes("b")))["id"]
    recap.look(recap.Visit.get().latest + recap.AWAY + 1)
    assert [each.task.id for each in recap.of_this_visit().latest] == [second]
    post(board, "/inbox/seen")
    assert ids(board.page("/inbox"), "landed") == []

    highlights, steps = board.page("/activity"), board.page(f"/activity?everything=true&q={second}")
    assert highlights.count("Landed") == 2 and "approved" not in highlights.lower()
    assert steps.count("Landed") == 1 and steps.count('id="event-') > 5 and f"/tasks/{first}" not in steps


def test_a_status_filter_finds_exactly_the_tasks_that_have_that_status(board):
    board.add(Script([call("ask_user", question="Which?")]), priority="high")
    board.add(Script([], [call("submit_plan")]))
    board.settle()
    board.add(column="done")
    board.do(board.add(), "pause")
    board.add(dependencies=["FN-4"], priority="high")
    running = board.add(Script([call("bash", command="sleep 60")]))
    board.run_until(board.sleepers)

    statuses = {task["id"]: task["status"] for task in board.ok("GET", "/tasks")}
    assert len(set(statuses.values())) == 6 and statuses[running] == "running"
    for task_id, status in statuses.items():
        assert [task["id"] for task in board.ok("GET", f"/tasks?q=Status:{status}")] == [task_id]
    assert ids(board.page("/?priority=high&status=queued"), "card") == ["FN-5"]
    assert board.call("GET", "/api/tasks?q=status:stuck")[1]["error"].startswith("There is no status stuck. There are:")


def test_the_list_sorts_and_pages(board):
    for number in range(52):
        board.add(title=f"{'aB'[number % 2]}{number:02}", priority="urgent" if number == 7 else "low", column="done")

    assert ids(board.page("/list?sort=-priority"), "row")[:2] == ["FN-8", "FN-52"]
    assert ids(board.page("/list?sort=title&page=9"), "row") == ["FN-50", "FN-52"]
    assert board.call("GET", "/list?sort=cost")[0] == 400


def test_a_bulk_action_does_what_it_can_says_why_not_and_undoes_only_what_it_did(board):
    first = board.add()
    second, finished = board.add(dependencies=[first]), board.add(column="done")
    board.do(second, "pause")

    reply = post(board, "/list", action="pause", ids=[first, second, finished])
    assert "Paused 1 task. FN-3 is finished." in reply and f'name="ids" value="{first}"' in reply
    assert board.ok("POST", "/tasks/bulk", {"ids": [first, second, "FN-9"], "action": "delete"}) == {
        "changed": [second, first],
        "refused": {"FN-9": "There is no task FN-9."},
    }
    assert "Brought back 2 tasks." in post(board, "/list", action="restore", ids=f"{first} {second}")
    post(board, "/list", action="prioritise:urgent", ids=[first])
    assert board.task(first)["priority"] == "urgent"
    assert "has not stopped" in post(board, "/list", action="retry", ids=[first])
    assert board.call("POST", "/api/tasks/bulk", {"ids": [first], "action": "move"})[0] == 400


def test_the_graph_shows_unfinished_chains_and_a_search_shows_a_tasks_whole_chain(board):
    root = board.add(column="done")
    waiting, _ = board.add(dependencies=[root]), board.add(text="Alone")
    old = board.add(column="done")
    older = board.add(text="Needle", column="done", dependencies=[old])

    assert ids(board.page("/graph"), "node") == [root, waiting]
    assert ids(board.page("/graph?q=needle"), "node") == [old, older]


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda pair: pair[0] < pair[1]), max_size=20))
def test_boxes_never_overlap_and_every_arrow_points_right(pairs):
    edges = [(str(first), str(then)) for first, then in sorted(pairs)]
    drawn = diagram.arrange([str(number) for number in range(12)], edges)
    boxes = drawn.boxes.values()

    assert all(
        x != other_x or abs(y - other_y) >= diagram.HEIGHT for (x, y), (other_x, other_y) in combinations(boxes, 2)
    )
    assert all(0 <= y <= drawn.height - diagram.HEIGHT and x + diagram.WIDTH <= drawn.width for x, y in boxes)
    assert all(drawn.boxes[first][0] < drawn.boxes[then][0] for first, then in edges)
    assert sorted(drawn.arrows) == sorted(edges)


def test_a_link_names_a_task_and_a_bare_address_opens_the_last_project(board, tmp_path):
    def goes_to(path):
        return board.client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).location

    task_id = board.add()
    other = configuration.add_project(str(Repo(tmp_path / "other").path))

    assert (goes_to("/?task=fn-1"), goes_to("/")) == (f"/tasks/{task_id}", None)
    assert board.call("GET", "/?task=FN-9")[0] == 404
    board.page(f"/list?projectId={other.id}")
    assert goes_to("/?q=x") == f"/?q=x&projectId={other.id}"
    configuration.remove_project(other)
    assert goes_to("/") is None


def test_the_path_of_a_new_project_is_completed_with_folders_for_those_signed_in(board, tmp_path, monkeypatch):
    def offered(typed):
        return re.findall(r'value="(.*?)"', board.page(f"/projects/folders?path={typed}"))

    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("App", "api", ".hidden", 'b"<i>', *(f"many/{number:02}" for number in range(60))):
        (tmp_path / "code" / name).mkdir(parents=True)
    (tmp_path / "code/a-file").touch()
    (tmp_path / "code/a-circle").symlink_to("a-circle")

    assert offered("~/code/") == ["~/code/api", "~/code/App", "~/code/b&#34;&lt;i&gt;", "~/code/many"]
    assert offered(f"{tmp_path}/code/app") == [f"{tmp_path}/code/App"] and offered("~/code/.") == ["~/code/.hidden"]
    assert offered("~/code/many/") == [f"~/code/many/{number:02}" for number in range(50)]
    assert not any(map(offered, ("", "code/", "~/none/", "~/code/a-file/", "~/%00/", f"~/{'x' * 5000}/")))
    status, reply = board.call("GET", "/projects/folders?path=~/code/", headers={})
    assert status != 200 and "App" not in str(reply)
