import json
import socket
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from fusion.pipeline.chromium import actions, stage, tab
from fusion.pipeline.chromium.actions import Action
from fusion.pipeline.chromium.findings import Findings
from fusion.pipeline.nodes.browser import browser
from fusion.pipeline.visit import Browsed, Judgement, Verdict
from fusion.pipeline.visit import Tested as Result
from fusion.store.settings import Settings
from fusion.tasks import attachments
from fusion.tasks.models import find
from fusion.workflow.outcomes import Hold
from fusion.workflow.validation import problems
from tests.support import missing, processes_in, until
from tests.support.model import call, review, runs
from tests.workflow.support import graph, saved, visit

SERVED = Settings(preview_command="serve")
CHECK = Result(True, "tree", "serve", "no problems", "")
SERVE = "echo left > by-the-server; python3 -m http.server --bind 127.0.0.1 $PORT"
FORM = """<!doctype html><meta name="viewport" content="width=device-width"><meta charset="utf-8">
<form onsubmit="event.preventDefault(); if (confirm('Sure?')) said.textContent = `Hello ${who.value}, ${size.value}`">
<label>Your name <input id="who" value="nobody"></label>
<label>Size <select id="size"><option>small<option>large</select></label>
<div style="height: 1500px"></div><button>Greet</button></form><p id="said"></p>
"""
FAULTS = """<script>console.error("bad", 7); console.error("known noise")</script><img src="gone.png">
<script>fetch("http://127.0.0.1:%d/").catch(() => {}); undefinedThing()</script>"""


@pytest.fixture
def chromium(sandbox):
    try:
        stage.find_chromium()
    except stage.NoBrowser as lack:
        missing(str(lack))


def test_problems_send_the_work_back_and_a_verdict_counts_only_without_them():
    at = replace(visit(SERVED, browse=Browsed(CHECK)), fields={"paths": "cart, http://localhost:3000/a?b=1,2 /"})
    assert browser(at).note == "The browser found no problem on /, /cart and /a?b=1,2."
    bad = browser(visit(SERVED, browse=Browsed(CHECK, ["HTTP 500: /"]), flag=None))
    assert (bad.success, bad.judged, bad.patch["feedback"]) == (False, "tree", "browser")
    judged = browser(visit(SERVED, browse=Browsed(CHECK, review=Judgement(Verdict.REVISE, "No.")), flag=None))
    assert (judged.success, judged.value) == (False, "REVISE")
    with pytest.raises(Hold, match="Then try again"):
        browser(visit(SERVED, browse="Install it."))


def test_wrong_options_are_refused_when_the_workflow_is_saved():
    for options, words in (({"actions": ["hover a"]}, "cannot do “hover a”"), ({"paths": ["@elsewhere"]}, "slash")):
        (problem,) = problems(graph({"it": ("browser", options)}, "it success done"))
        assert words in problem.text


@settings(max_examples=40)
@given(*[st.text(st.characters(exclude_characters='"'), min_size=1)] * 2)
def test_any_words_in_quotes_come_through_an_action(target, text):
    assert actions.parse(f' Fill "{target}" with "{text}"') == Action("fill", target, text)
    assert actions.parse(f'wait for "{text}"') == Action("wait", text)


def test_another_site_that_cannot_be_reached_is_a_remark_and_no_problem():
    found = Findings(())
    found.hear("Network.requestWillBeSent", {"requestId": "1", "request": {"url": "https://example.com/font"}})
    found.hear("Network.loadingFailed", {"requestId": "1", "errorText": "net::ERR_INTERNET_DISCONNECTED"})
    assert list(found.remarks) == ["Not loaded, since there is no network: https://example.com/font"]
    assert not (found.problems or found.pending)


def test_what_is_missing_is_named_and_the_check_can_be_turned_off(board, sandbox, monkeypatch):
    task = board.add(runs("echo hello > index.html"), workflowId="builtin:design")
    assert "Set previewCommand in Settings. Then try again. Or turn off “Check in" in board.settle(task)["reason"]
    board.set(previewCommand="sleep 600")
    for names, words in (((), "Chromium is not on the PATH"), (("false",), "Chromium ended with code 1.")):
        monkeypatch.setattr(stage, "NAMES", names)
        board.do(task, "retry")
        assert words in board.settle(task)["reason"]
    assert not board.sleepers()
    board.ok("PATCH", f"/tasks/{task}", {"groups": []})
    board.do(task, "retry")
    assert board.settle(task)["outcome"] == "landed"


def test_faults_go_back_and_then_a_reviewer_sees_and_uses_the_mended_page(board, repo, chromium, monkeypatch):
    monkeypatch.setattr(tab, "QUIET", 0.1)
    repo.commit({"form": FORM})
    board.set(previewCommand=SERVE, allowNetwork=True)
    steps = ["fill your name with Ada", "fill Size with large", "click Greet", "wait for Hello Ada, large"]
    options = {"widths": [390], "actions": steps, "ignore": ["Known Noise"], "prompt": "Try the form."}
    nodes = {"build": "execute", "it": ("browser", options), "land": "land"}
    own = graph(nodes, "build success it", "it failure build 1", "it success land", "land success done")
    using = [call("browse", actions=["open /", "fill #who with Bo", "press Enter"]), call("screenshot")]
    with socket.create_server(("127.0.0.1", 0)) as outside:
        port = outside.getsockname()[1]
        repo.commit({"faults": FAULTS % port})
        script = runs("cat form faults > index.html", "cp form index.html", plan_reviewer=[*using, review("APPROVE")])
        task = board.add(script, workflowId=saved(own))
        attachments.add(find(task), "home-390.png", b"The user's own")
        assert board.settle(task)["outcome"] == "landed", board.timeline(task)
        outside.setblocking(False)
        with pytest.raises(BlockingIOError):
            outside.accept()

    told = script.told("executor", 2)
    for words in ("Console error: bad 7", "HTTP 404: /gone.png", "undefinedThing is not defined", "GET /gone.png"):
        assert words in told
    assert f"/ at 390 px: Failed request: http://127.0.0.1:{port}/ (net::ERR_CONNECTION_REFUSED)" in told
    assert [each["ending"] for each in board.checks(task, "browser")] == ["no problems", "4 problems"]
    assert "Hello Bo, small" in script.told("plan_reviewer", 1)
    assert json.dumps(script.asked("plan_reviewer")[-1].messages).count("data:image/png") == 2
    users, toured, checked = attachments.of(find(task))
    assert (users.read(), toured.name, checked.name) == (b"The user's own", "home-390-2.png", "checked-1.png")
    width, height = Image.open(BytesIO(toured.read())).size
    assert (width, height > 1500) == (390, True)
    assert "by-the-server" not in repo.files()


def test_in_a_branch_a_pause_ends_all_and_a_server_that_ends_is_reported(board, chromium):
    board.set(previewCommand="sleep 600")
    nodes = {"fork": "split", "it": "browser", "other": ("gate", {"value": "none", "advisory": True}), "meet": "join"}
    edges = ("fork a it", "fork b other", "it success meet", "other success meet", "meet success done")
    task = board.add(workflowId=saved(graph(nodes, *edges)))
    board.run_until(board.sleepers)
    board.do(task, "pause")
    until(lambda: board.tick() or not board.engine.busy_with)
    assert not (board.sleepers() or processes_in(board.project.folder, "chromium"))

    board.set(previewCommand="echo No such module; exit 3")
    board.do(task, "unpause")
    assert "Failed: a." in board.settle(task)["reason"]
    (check,) = board.checks(task, "browser")
    assert (
        check["output"] == "Problems:\n- The preview command ended (exit code 3).\n\nThe server's log:\nNo such module"
    )
