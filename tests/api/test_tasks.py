import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import TOKEN
from tests.support.repo import Repo


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (b"{not json", "not JSON"),
        (b"\xff\xfe{}", "UTF-8"),
        (b'{"description": "\\ud800"}', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        ([], "JSON object"),
        ({}, "description is required"),
        ({"description": " \n"}, "description must not be empty"),
        ({"description": 7}, "description"),
        ({"description": "x" * 500_001}, "500000"),
        ({"description": "x", "priority": "soon"}, "priority"),
        ({"description": "x", "titel": "y"}, "titel is not a known field"),
        (dict.fromkeys(map(str, range(10_001))), "more than 10,000 fields"),
        ({"description": "x", "dependencies": ["FN-9"]}, "no task FN-9"),
        ({"description": "x", "column": "later"}, "no column later"),
        ({"description": "x", "workflowId": "../x"}, "no workflow"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_input_is_refused_with_its_cause_and_stores_nothing(board, body, says):
    status, reply = board.call("POST", "/api/tasks", body)

    assert status == 400 and says in reply["error"] and reply["code"].isupper()
    assert board.ok("GET", "/tasks") == []


def test_a_body_saved_with_a_bom_is_read_and_one_past_the_limit_is_not(board):
    assert board.call("POST", "/api/tasks", b'\xef\xbb\xbf{"description": "x"}\r\n')[0] == 201
    assert board.call("POST", "/api/tasks", b" " * 4_000_001)[0] == 413


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "/api/tasks/FN-9", 404), ("GET", "/api/nothing", 404), ("PUT", "/api/tasks", 405)]
    + [
        ("GET", f"/api/tasks?{query}", 400) for query in ("limit=0", "limit=²", "after=x", "column=x", "q=" + "x" * 501)
    ],
    ids=lambda value: str(value)[:30],
)
def test_every_error_has_a_sentence_and_a_code(board, method, path, status):
    got, reply = board.call(method, path)

    assert (got, set(reply)) == (status, {"error", "code"})


def test_lists_are_paged_by_the_link_header(board):
    ids, seen, path = [board.add(text="wanted") for _ in range(5)], [], "/api/tasks?limit=2&q=wanted"
    board.add(text="other")
    while path:
        response = board.client.get(path, headers={"Authorization": f"Bearer {TOKEN}"})
        seen.append([task["id"] for task in response.json])
        path = response.headers.get("Link", "").partition(">")[0][1:]

    assert seen == [ids[:2], ids[2:4], ids[4:]]


def test_archived_tasks_are_listed_only_when_asked_for(board):
    board.do(board.add(), "archive")

    assert board.ok("GET", "/tasks") == []
    assert len(board.ok("GET", "/tasks?includeArchived=true")) == len(board.ok("GET", "/tasks?column=archived")) == 1


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("CREME", "1"),
        ("log page", "1"),
        ("page", "12"),
        ("fn-2", "2"),
        ("検索", "3"),
        ("%", "2"),
        ("new", "3"),
        ("old", ""),
    ],
)
def test_search_finds_words_beginnings_and_ids(board, query, found):
    board.add(text="The login page says Crème")
    board.add(text="Another page at 100%")
    board.ok("PATCH", f"/tasks/{board.add(text='全文検索を直す', title='Old')}", {"title": "New"})

    assert [task["id"] for task in board.ok("GET", f"/tasks?q={query.replace('%', '%25')}")] == [
        f"FN-{n}" for n in found
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from("ab \"'*^:-+(){}%_\\\0検") | st.characters(codec="utf-8"), max_size=12))
def test_no_search_is_a_syntax_error(board, query):
    response = board.client.get("/api/tasks", query_string={"q": query}, headers={"Authorization": f"Bearer {TOKEN}"})

    assert (response.status_code, response.json) == (200, [])


def test_with_two_projects_one_must_be_named(board, tmp_path):
    other = board.ok("POST", "/projects", {"path": str(Repo(tmp_path / "other").path)})

    assert board.call("POST", "/api/tasks", {"description": "x"})[1]["code"] == "PROJECT_REQUIRED"
    board.add(projectId=other["id"])
    assert [len(board.ok("GET", f"/tasks?projectId={each}")) for each in (1, other["id"])] == [0, 1]
