"""The three examples, and the code of the guide."""

import json
import re
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.engine.jobs import Job
from fusion.plugins import copies, running, scaffold
from fusion.research import providers
from fusion.research.providers.provider import Inquiry
from fusion.store import events
from fusion.store.home import home
from fusion.tasks import configuration
from tests.support.model import Script, bash, call, done, writes
from tests.support.receivers import http_server

GUIDE = (Path(__file__).parents[2] / "docs/plugin-authoring.md").read_text()


@pytest.fixture
def estimates(write):
    (toml,), (*code, test), (flow,) = (
        re.findall(f"```{each}\n(.*?)```", GUIDE, re.S) for each in ("toml", "python", "yaml")
    )
    files = {"plugin.toml": toml, "plugin.py": "\n".join(code), "test_plugin.py": test, "workflows/screen.yaml": flow}
    return write(name="estimates", files=files)


def test_the_guides_own_test_passes(estimates):
    tests = [each for name, each in runpy.run_path(str(estimates / "test_plugin.py")).items() if name[:5] == "test_"]

    assert [test() for test in tests] == [None]


def test_the_guides_plugin_does_all_that_the_guide_says(board, estimates):
    board.ok("POST", "/plugins", {"source": str(estimates)})
    open_task = board.add(text="Paint the shed", workflowId="quick-fix")
    board.do(open_task, "pause")
    script = Script([call("plugin_estimates_estimate", hours=5), bash("echo 1 > a.txt"), done()])
    screened, built = board.add(workflowId="estimates:screen"), board.add(script, workflowId="quick-fix")
    board.settle()

    assert board.settle(screened, later=2)["node"] == "fits"
    assert board.task(built)["outcome"] == "landed" and script.told("executor", 1) == "Recorded."
    assert board.ok("POST", f"/plugins/estimates/tasks/{open_task}/double") == {"message": "FN-1 now takes 4 hours."}
    assert all(each in board.page("/") for each in (">4 h<", ">4 hours<", ">Total<"))
    assert "Paint the shed should take 4 hours" in board.page(f"/tasks/{open_task}/plugin-estimates")
    assert "add up to 4 hours" in board.page("/settings")

    Job.update(run_at=0).where(Job.kind == "schedule").execute()
    board.settle()
    assert [each.text for each in events.since(0, ["plugin:estimates:weekly"])] == ["4 hours of work are open."]

    provider = providers.named("estimates.tasks", board.project.id)
    assert [hit.url for hit in provider.search(Inquiry("?", ["shed"], 5, None, print))] == ["task:FN-1"]

    board.set(memoryBackend="estimates.database")
    board.ok("PUT", "/memory", {"content": "- Sheds are green."})
    assert [each["text"] for each in board.ok("GET", "/memory/search?q=sheds")] == ["- Sheds are green."]


def test_with_no_server_commands_install_a_plugin_and_use_its_workflow(database, repo, estimates):
    configuration.add_project(str(repo.path))

    def fusion(*words):
        return CliRunner().invoke(main, words).output

    assert "It starts with the server." in fusion("plugin", "install", str(estimates))
    assert "at most" not in fusion("plugin", "settings", "estimates", "usual", "7")
    assert json.loads(fusion("plugin", "settings", "estimates", "--json")) == {"usual": 7}
    assert (
        json.loads(fusion("task", "create", "Sweep", "--workflow", "screen", "--json"))["workflowId"]
        == "estimates:screen"
    )
    (estimates / "plugin.py").write_text("1 / 0")
    assert "version 1.0.0 stays" in fusion("plugin", "reload", "estimates")
    assert "estimates:screen" in fusion("workflow", "list") and not running.every()


def test_the_skill_is_found_by_agents_and_holds_the_guide_and_the_examples(board):
    folder = scaffold.write_skill(home() / "skills")

    assert [each["name"] for each in board.ok("GET", "/skills")["skills"]] == ["create-fusion-plugin"]
    assert (folder / "guide.md").read_text() == GUIDE and len(list(folder.glob("examples/*/plugin.py"))) == 3


def test_the_examples_import_nothing_of_fusion_but_the_sdk():
    code = "".join(path.read_text() for path in copies.EXAMPLES.glob("*/plugin.py"))

    assert set(re.findall(r"(?m)^(?:from|import) fusion.*", code)) == {"from fusion import sdk"}


def test_auto_label_labels_by_whole_words_and_refuses_a_rule_that_it_cannot_read(board):
    board.ok("POST", "/plugins", {"source": "auto-label"})
    task, _ = board.add(text="Fix the README", column="done"), board.add(text="Add a prefix", column="done")
    board.settle()

    assert board.ok("GET", "/plugins/auto-label/labels") == {task: ["bug", "docs"]}
    assert "1 bug · 1 docs" in board.page("/") and board.timeline(task)[-1] == "Labelled bug, docs."
    assert "needs a label" in board.call("PUT", "/api/plugins/auto-label/settings", {"rules": "bug"})[1]["error"]


@pytest.mark.parametrize(
    ("service", "body"),
    [
        ("slack", {"text": "FN-1 was closed: &lt;!here&gt; @\u200ball"}),
        ("discord", {"content": "FN-1 was closed: <!here> @all", "allowed_mentions": {"parse": []}}),
    ],
)
def test_chat_notify_posts_a_finished_task_and_pings_nobody(board, service, body):
    with http_server() as chat:
        assert board.ok("POST", "/plugins", {"source": "example:chat-notify"})["state"] == "waiting"
        board.ok("PUT", "/plugins/chat-notify/settings", {"url": f"http://{chat.host}/hook", "service": service})
        board.do(board.add(text="<!here> @all"), "move", column="done")
        board.settle()

        assert [each.json for each in chat.got] == [body]
        chat.answers["/hook"] = [404]
        assert "did not take it: HTTP Error 404" in board.call("POST", "/api/plugins/chat-notify/test")[1]["error"]


def test_ci_status_follows_a_landed_commit_until_its_checks_pass(board):
    asked, conclusions = [], ["unpushed", None, "failure", "success"]

    class GitHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            run = {"name": "lint", "conclusion": conclusions.pop(0), "html_url": "https://example.invalid/1"}
            self.send_response_only(422 if run["conclusion"] == "unpushed" else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"total_count": 1, "check_runs": [run]}).encode())

    with HTTPServer(("127.0.0.1", 0), GitHub) as github:
        threading.Thread(target=github.serve_forever, args=(0.02,), daemon=True).start()
        board.ok("POST", "/plugins", {"source": "ci-status"})
        chosen = {"repository": "team/app", "token": "t0ken", "api": f"http://127.0.0.1:{github.server_port}"}
        board.ok("PUT", "/plugins/ci-status/settings", chosen)
        Job.delete().where(Job.kind == "schedule").execute()  # The test does the polling.
        task = board.settle(board.add(writes("a.txt"), workflowId="quick-fix"))
        badges = []
        for _ in range(5):
            board.ok("POST", "/plugins/ci-status/refresh")
            badges += re.findall(r'class="tag[^>]*>CI ([a-z ]+)', board.page("/"))
        github.shutdown()

    assert badges == ["not started", "running", "failed", "passed", "passed"]
    assert asked == [(f"/repos/team/app/commits/{task['commit']}/check-runs?per_page=100&page=1", "Bearer t0ken")] * 4
    assert ">lint</a>" in board.page(f"/tasks/{task['id']}/plugin-ci-status")
