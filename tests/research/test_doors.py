import base64
import io
import json
from types import SimpleNamespace

from click.testing import CliRunner
from markdown_it import MarkdownIt
from pypdf import PdfReader

from fusion.cli import main
from fusion.research import fetching
from tests.api.test_openapi import Client
from tests.mcp.test_board_server import post
from tests.research.support import WAL, Reply, Researcher, Run, finding, report
from tests.support.model import Script, call, plan

ODD = "<script>alert(1)</script> ![x](http://evil.test/x) #panic() $x$ Привет Ελλάδα"


def fusion(*words, status=0):
    result = CliRunner().invoke(main, ["research", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in words else result


def supplied(board):
    """A run that a program has conducted itself, with each reply held against the OpenAPI document."""
    api, run = Client(board), Run.start(board, Researcher(), text=ODD)
    findings = [finding(ODD, (1, WAL), content=f"# {ODD}"), finding("Unsure", (2, "Words that are not there"))]
    api.ok("PATCH", f"{run.path}/status", {"status": "running"})
    api.ok("POST", f"{run.path}/sources", {"url": "http://site.test/a) [b](c", "title": ODD, "text": f"First. {WAL}"})
    api.ok("POST", f"{run.path}/sources", {"url": "javascript:alert(1)", "text": "Other words."})
    api.ok("PUT", f"{run.path}/results", results := {"summary": ODD, "findings": findings})
    api.ok("POST", f"{run.path}/events", {"message": "By a script."})
    api.ok("PATCH", run.path, {"tags": ["storage", "журнал"]})
    assert run.settled()["status"] == "running"
    api.ok("PATCH", f"{run.path}/status", {"status": "completed"})
    return api, run, results


def test_supplied_results_are_checked_exported_as_text_and_turned_into_tasks_once(board, web, tmp_path):
    api, run, results = supplied(board)
    assert [each["supported"] for each in run.now()["results"]["findings"]] == [True, False]
    assert run.refused("status", "PATCH", status="running") == (409, "INVALID_TRANSITION")
    assert api.call("PATCH", run.path, {"query": "Another"})[0] == 409
    for bad in ({}, {"query": " \u200b"}, {"query": "a" * 4001}, {"query": "a", "providers": ["nope"]}):
        assert api.call("POST", "/research/runs", bad)[0] == 400
    found = [
        len(api.call("GET", f"/research/search?q={q}")[1]) for q in ("SCRIPT+storage", "ЖУРНАЛ+привет", "%25", "other")
    ]
    assert found == [1, 1, 0, 0]

    markdown, html, data = (board.page(f"/api{run.path}/export?format={kind}") for kind in ("markdown", "html", "json"))
    assert data == run.now() and fusion("export", 1).stdout == markdown
    for page in (html, MarkdownIt().render(markdown), board.page("/research/1"), board.page("/research/1/sources/1")):
        assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and '<img src="http' not in page
    for page in (html, MarkdownIt().render(markdown)):
        assert 'href="http://site.test/a%29%20%5Bb%5D%28c"' in page and "Unsupported" in page and page.count("<h1") == 1
    assert 'href="javascript' not in html + board.page("/research/1/sources/2") and "](javascript" not in markdown
    fusion("export", 1, "--format", "pdf", "-o", tmp_path / "run.pdf")
    api.ok("POST", f"{run.path}/exports", {"format": "pdf"})
    api.ok("GET", f"{run.path}/exports")
    saved = base64.b64decode(api.call("GET", "/research/exports/1")[1]["content"])
    text = " ".join(PdfReader(io.BytesIO(saved)).pages[0].extract_text().split())
    assert all(each in text for each in ("#panic() $x$ Привет Ελλάδα", WAL, "Unsupported", "Not found in source 2"))
    assert "as boxes" not in text
    api.ok("PUT", f"{run.path}/results", {"summary": "No font has \U0003fff0.", "findings": []})
    assert (
        "as boxes" in PdfReader(io.BytesIO(fusion("export", 1, "--format", "pdf").stdout_bytes)).pages[0].extract_text()
    )
    api.ok("PUT", f"{run.path}/results", results)
    web.replies["/pdf"] = Reply((tmp_path / "run.pdf").read_bytes(), headers={"Content-Type": "application/pdf"})
    assert WAL in fetching.page("http://site.test/pdf", 5).text

    status, made = api.call("POST", f"{run.path}/findings/1/task", {})
    assert (status, made["task"]["status"]) == (201, "waiting") and "research run 1, finding 1" in made["task"][
        "reason"
    ]
    assert "block readers" in board.ok("GET", f"/tasks/FN-1/documents/{made['documentKey']}")["text"]
    assert api.call("POST", f"{run.path}/findings/1/task", {}) == (200, {**made, "skipped": True})
    other, archived = board.add(), board.add(column="done")
    board.do(archived, "archive")
    assert [run.do(f"findings/1/tasks/{other}/enrich")["skipped"] for _ in range(2)] == [False, True]
    assert run.now()["results"]["findings"][0]["tasks"] == ["FN-1", other]
    assert run.refused(f"findings/1/tasks/{archived}/enrich") == (409, "TASK_ARCHIVED")
    assert run.refused("findings/1/tasks/FN-9/enrich") == (404, "TASK_NOT_FOUND")
    assert run.refused("findings/3/task") == (404, "FINDING_NOT_FOUND")
    started = fusion("task", 1, 2, "--start", "--json")["task"]
    assert started["status"] == "queued" and "unsupported" in started["description"]

    api.ok("PATCH", f"{run.path}/sources/1", {"text": "Now it says something else."})
    assert not run.now()["results"]["findings"][0]["supported"]


def test_the_command_line_and_mcp_use_the_same_verbs(board, web, monkeypatch):
    researcher = Researcher(report(finding("Readers go on", (1, WAL)), finding("A guess")))
    question = f"Is WAL safe? {board.model.learn(researcher)}"
    assert json.loads(post(board, "research_run", query=question))["providers"] == ["page", "web"]
    assert json.loads(post(board, "research_cancel", id=1))["status"] == "cancelling"
    assert "no research run 7" in post(board, "research_get", id=7)
    assert fusion("create", question, "-p", "local", "--json")["status"] == "queued"
    board.settle()
    assert "No source was found" in fusion("show", 2, "--wait", status=1).stdout
    assert "is cancelled" in post(board, "research_retry", id=1) and fusion("retry", 2, "--json")["attempt"] == 2
    assert "cancelling" in fusion("cancel", 3).stdout

    monkeypatch.setattr("fusion.cli.research.time", SimpleNamespace(sleep=lambda seconds: board.step()))
    followed = fusion("create", question, "--wait")

    assert "Fetched source 1." in followed.stderr and "2. A guess (unsupported)" in followed.stdout
    assert json.loads(post(board, "research_get", id=4)) == fusion("show", 4, "--json")
    assert WAL in json.loads(post(board, "research_get", id=4, sourceId=1))["text"]
    assert [each["id"] for each in json.loads(post(board, "research_list", status="cancelled"))] == [3, 1]
    assert fusion("list", "--json") == board.ok("GET", "/research/runs") and "completed" in fusion("list").stdout


def test_a_planner_in_the_only_slot_waits_for_its_research_which_stays_local_without_the_network(board, web):
    board.repo.commit({"notes.md": f"sqlite: {WAL}"})
    question = f"Is WAL safe? {board.model.learn(Researcher(report(finding('Readers go on', (1, WAL)))))}"
    ask = call("research", question=question)

    def planned(*turns):
        script = Script([], [*turns, plan()])
        task_id = board.add(script)
        board.run_until(lambda: board.task(task_id)["status"] == "waiting")
        return [script.told("planner", place) for place in range(1, len(turns) + 1)]

    board.set(maxConcurrent=1, requirePlanApproval=True)
    first, again, listed, missing = planned(ask, ask, call("research"), call("research", id=9))
    assert "Readers go on" in first and "web was left out" in first and again == first and not web.requests
    assert listed.startswith("1 (completed): Is WAL safe?") and "no research run 9" in missing

    board.set(allowNetwork=True)
    assert "site.test/wal" in planned(ask)[0] and board.ok("GET", "/research/runs/2")["askedBy"] == "FN-2"

    script = Script([], [lambda asked: board.set(enginePaused=True) and ask, plan()])
    board.add(script)
    board.run_until(lambda: len(script.requests) == 2)
    assert "The engine is paused. Go on without it" in script.told("planner")


def test_with_research_off_no_run_starts_and_no_planner_is_offered_it(board):
    earlier = Run.start(board, Researcher())
    earlier.do("status", "PATCH", status="failed")
    board.set(researchEnabled=False, requirePlanApproval=True)
    status, refusal = board.call("POST", "/api/research/runs", {"query": "Is WAL safe?"})
    board.settle(board.add(script := Script([], [call("research", question="Is WAL safe?"), plan()])))

    assert (status, refusal["code"]) == earlier.refused("retry") == (409, "RESEARCH_OFF")
    assert "There is no tool research" in script.told("planner") and len(board.ok("GET", "/research/runs")) == 1
    page = board.page("/research")
    assert "Research is off" in page and "Is WAL safe?" in page and "research-ask" not in page

    board.set(researchEnabled=True)
    assert earlier.do("retry")["id"] == 2 and "research-ask" in board.page("/research")
