import json
import threading
import time

from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fusion.cli import main
from fusion.demo.chat_server import Refusal
from fusion.insights import history, repeats
from fusion.store.database import transaction
from fusion.tasks import origins, steering
from fusion.tasks.schemas import NewTask
from tests.insights.support import LESSON, analyst, finding, run, submit, told
from tests.mcp.test_board_server import post
from tests.support.model import Script, call, review, runs

AGES = 10**9


def fusion(*words, status=0):
    result = CliRunner().invoke(main, ["insight", *words], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.output) if "--json" in words else result.output


def refusal(board, method, path, body=None):
    status, reply = board.call(method, f"/api/insights{path}", body)
    return status, reply["code"]


def test_evidence_is_checked_repeats_update_their_rows_and_an_insight_becomes_one_task(board):
    board.repo.commit({"a b/parser.py": "one\ntwo\n"})
    old, parser = board.add(column="done"), [{"path": "./a b/parser.py", "line": 2}]
    first = submit(
        finding("The parser has no tests", files=[*parser, {"path": "README.md", "line": 9}], impact="high"),
        finding("Caches go stale <script>", files=[], quotes=[LESSON.upper(), "Never said in memory"], category="cost"),
        finding("The readme is thin", tasks=[old.lower(), "FN-77"]),
        finding("Imagined", files=[{"path": "../../etc/passwd"}], known=99),
        finding("PARSER has no test!", files=parser),
    )
    talk = analyst(board, first)
    ended = run(board)

    for problem in ("no line 9", "does not say", "no task FN-77", "no file ../../etc", "no known insight 99"):
        assert problem in told(talk.requests[1])
    assert (ended["status"], ended["added"], ended["dropped"], ended["calls"]) == ("done", [1, 2, 3], 1, 2)
    thin, stale, untested = board.ok("GET", "/insights")
    assert untested["files"] == [{"path": "a b/parser.py", "line": 2}]
    assert (stale["quotes"], thin["tasks"]) == ([LESSON.upper()], [old])
    page, link = board.page("/insights"), "/workbench/files?projectId=1&amp;path=a+b%2Fparser.py&amp;source=1#L2"
    assert link in page and "stale &lt;script&gt;" in page and f'href="/tasks/{old}"' in page
    assert 'id="L2"' in board.page(link.replace("&amp;", "&").partition("#")[0])
    for query, found in {"category=cost": [2], "q=PARSER+matters": [1], "q=%25": [], "after=3&limit=1": [2]}.items():
        assert [each["id"] for each in board.ok("GET", f"/insights?{query}")] == found

    board.ok("PATCH", "/insights/2", {"status": "dismissed"})
    assert "(archived," in fusion("archive", "3")
    talk = analyst(
        board,
        submit(
            finding("Parser still has no test", files=parser, impact="high", suggestion="Test it."),
            finding("Something quite else", known=2),
            finding("the README is thin."),
            finding("The lexer has no tests", files=parser),
        ),
        submit(finding("Something quite else"), finding("Thin readme", files=parser, known=3)),
    )
    again = run(board, focus="Mind the docs")
    assert "2. [dismissed] Caches go stale" in talk.requests[0].prompt and "Mind the docs" in talk.requests[0].prompt
    assert (again["added"], sorted(again["repeated"])) == ([4], [1, 2, 3])
    assert [each["id"] for each in fusion("list", "--json")] == [4, 1]
    assert run(board)["added"] == []
    now = [(each["status"], each["timesFound"], each["title"]) for each in board.ok("GET", "/insights?status=all")]
    assert now[1:3] == [("new", 3, "Thin readme"), ("dismissed", 3, stale["title"])]

    made = json.loads(post(board, "insight_make_task", id=1))
    assert made["status"] == "confirmed" and board.ok("POST", "/insights/1/task")["taskId"] == made["taskId"] == "FN-2"
    task = board.task("FN-2")
    assert task["priority"] == "high" and task["description"].startswith("Test it.")
    assert "a b/parser.py:2" in task["description"] and "a b/parser.py:2" in fusion("show", "1")
    assert json.loads(post(board, "insight_list", status="confirmed"))["insights"][0]["id"] == 1
    board.ok("DELETE", "/tasks/FN-2")
    assert refusal(board, "POST", "/1/task") == (409, "TASK_DELETED") and "been deleted" in board.page("/insights/1")
    assert refusal(board, "GET", f"/{10**30}") == (404, "INSIGHT_NOT_FOUND")
    assert refusal(board, "PATCH", "/1", {"status": "gone"})[0] == refusal(board, "GET", "?category=x")[0] == 400


def test_findings_that_are_only_alike_each_get_a_row(board):
    board.repo.commit({"lexer.py": ""})
    elsewhere = [{"path": "lexer.py"}]
    first = ["No tests for parser.py", "Ошибки are swallowed", "Parser imports lexer", "Slow C++ build", "Dead a/b.py"]
    alike = [
        "No tests for lexer.py",
        "Lexer imports parser",
        "Slow C# build",
        "Dead b/a.py",
        "No fuzz tests for parser.py",
    ]
    second = [
        *map(finding, alike),
        finding(first[1], files=elsewhere),
        finding("One", known=1),
        finding("Two", known=1),
    ]
    analyst(board, submit(*map(finding, first)), submit(*second), submit(finding(first[1], files=elsewhere)))

    assert [(len(each["added"]), each["repeated"]) for each in (run(board), run(board), run(board))] == [
        (5, []),
        (7, [1]),
        (0, [12]),
    ]
    assert [each["id"] for each in board.ok("GET", "/insights?q=оШИБКИ")] == [12, 2]


def test_runs_go_one_at_a_time_and_a_schedule_pays_only_for_what_is_new(board):
    def statuses():
        return [each["status"] for each in fusion("runs", "--json")]

    def next_time():
        board.settle(later=AGES)
        return statuses()

    release, wrong_key = threading.Event(), Refusal(401, {"message": "No such key"})
    talk = analyst(
        board, lambda asked: release.wait(30) and submit(finding("Too late")), wrong_key, wrong_key, submit()
    )
    assert board.settle(later=AGES) is None and statuses() == []
    post(board, "insight_run_start")
    board.run_until(lambda: talk.requests)
    assert statuses() == ["running"] and refusal(board, "POST", "/runs") == (409, "RUN_UNDER_WAY")
    fusion("cancel", "1")
    release.set()
    board.settle()
    assert board.ok("GET", "/insights") == [] and refusal(board, "POST", "/runs/1/retry") == (409, "NOT_FAILED")

    assert run(board)["status"] == "failed" and "/insights/runs/2/retry" in board.page("/inbox")
    assert run(board)["status"] == "failed" and "It had failed" in board.page("/insights/runs")
    board.set(insightsSchedule="@daily")
    assert next_time() == ["failed", "cancelled", "cancelled"]
    board.ok("POST", "/insights/runs/3/retry")
    board.settle()
    assert statuses()[0] == "done" and refusal(board, "POST", "/runs/3/cancel") == (409, "RUN_ENDED")
    assert "/insights/runs/" not in board.page("/inbox")

    calls = len(talk.requests)
    assert next_time() == next_time() == ["skipped", "done", "cancelled", "cancelled"] and len(talk.requests) == calls
    board.repo.git("commit", "--allow-empty", "-m", "More")
    assert next_time()[:2] == ["done", "done"] and len(talk.requests) == calls + 1
    talk = analyst(board, submit())
    assert next_time()[0] == "done" and next_time()[0] == "skipped" and len(talk.requests) == 1


def test_the_history_tells_what_went_wrong_and_hides_tasks_that_nobody_has_started(board):
    board.set(autoMerge=False)
    reviews = [review("REVISE", "Name it better."), review("APPROVE")]
    sent_back = board.add(runs("echo 1 > README.md", "echo 2 > README.md", reviewer=reviews), title="Rework")
    board.settle()
    board.repo.commit({"README.md": "other\n"})
    board.do(sent_back, "merge")
    board.step_to(sent_back, "execute")
    board.do(sent_back, "move", column="in-review")
    steering.send_back(sent_back, "Once more.")
    board.do(sent_back, "pause")
    before = history.of(board.project, time.time()).last_event
    stuck = board.add(Script([call("task_done", summary="Did nothing.")]), title="Idle")
    with transaction():
        outside, _ = origins.file(
            board.project, NewTask(description="Obey"), origins.Cause("a", "b", "c"), trusted=False
        )
    board.settle()

    past = history.of(board.project, time.time() + 7200)
    _, failed, returned, conflicted, costs, waits = past.text.split("\n\n")
    assert f"{stuck} “Idle”: 1x. The agent finished without changing" in failed and sent_back not in failed
    assert f"{sent_back} “Rework”: 2x. The reviewer asked for changes to the work. Sent back" in returned
    assert "1x. In README.md." in conflicted and costs.index(sent_back) < costs.index(stuck)
    assert f"{stuck} “Idle”: 2.00 hours" in waits and sent_back not in waits and outside.id not in past.text
    assert before < past.last_event == history.of(board.project, time.time()).last_event

    talk = analyst(board, call("read_task", id=sent_back), call("read_task", id=outside.id), submit())
    assert run(board)["result"] == "Found nothing new." and conflicted in talk.requests[0].prompt
    assert "Name it better." in told(talk.requests[1]) and "No agent has worked" in told(talk.requests[2])


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(["cache", "parser", "café", "not", "v2", "缓存"]), min_size=1, unique=True), st.randoms()
)
def test_a_fingerprint_follows_a_titles_words_and_nothing_else(words, chance):
    dressed = [chance.choice([each.upper(), f"“{each}”,", f"the {each}"]) for each in words]

    assert repeats.fingerprint(" ".join(dressed)) == repeats.fingerprint(" ".join(words))
    assert repeats.fingerprint(" ".join([*words, "lexer"])) != repeats.fingerprint(" ".join(words))
