import inspect
import json
import re
from io import BytesIO
from typing import Literal

import pytest
from click.testing import CliRunner
from flask import Flask, Response
from flask.typing import ResponseReturnValue
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from pydantic import Field
from werkzeug.routing import Map, Rule

from fusion.api.exchange import Created
from fusion.api.health import Health
from fusion.api.openapi import operations
from fusion.cli import main
from fusion.devices import roster
from fusion.errors import BadInput
from fusion.harness import rate_limits
from fusion.inputs import Query
from fusion.tasks.models import Priority
from tests.planning.support import Talk, draft, parts, question
from tests.support import TOKEN
from tests.support.model import Script, call, plan, runs

# What the document cannot see. A view declares `body`, `query` or `project` instead.
UNDECLARED = re.compile(r"request\.(args|json|get_json)|exchange\.(body|project|flag)\(|exchange\.number\((?!\"after)")
FORM = "multipart/form-data"


def every_operation(document):
    return [(method, path, each) for path, item in document["paths"].items() for method, each in item.items()]


def closed(schema):
    """The document leaves room for fields to come. Today's replies must have none that it lacks."""
    if not isinstance(schema, dict):
        return schema
    return {name: closed(part) for name, part in schema.items()} | (
        {"additionalProperties": False} if schema.get("type") == "object" and "properties" in schema else {}
    )


class Client:
    """Calls the API, and holds each reply against the document."""

    def __init__(self, board):
        self.board, self.document = board, board.ok("GET", "/openapi.json")
        self.components = closed(self.document["components"])
        rules = [
            Rule(path.replace("{", "<").replace("}", ">"), methods=[method], endpoint=(path, method))
            for method, path, _ in every_operation(self.document)
        ]
        self.routes = Map(rules).bind("")

    def call(self, method, address, body=None):
        path, verb = self.routes.match(f"/api{address}".partition("?")[0], method)[0]
        operation = self.document["paths"][path][verb]
        status, reply = self.board.call(method, f"/api{address}", body)
        if status >= 400:
            self.check(self.components["responses"][f"Error{status // 100}XX"], reply)
        else:
            self.check(operation["responses"][str(status)], reply)
            if isinstance(body, dict):
                self.check(operation["requestBody"], body)
        return status, reply

    def ok(self, method, address, body=None):
        status, reply = self.call(method, address, body)
        assert status < 300 and reply, (address, reply)
        return reply

    def check(self, described, value):
        content, kind = described["content"], "text/plain" if isinstance(value, str) else "application/json"
        schema = (content.get("*/*") or content[kind])["schema"]
        Draft202012Validator({**schema, "components": self.components}).validate(value)


def test_the_document_is_valid_and_describes_every_route_fully(board):
    document = json.loads(CliRunner().invoke(main, ["openapi"], catch_exceptions=False).output)
    validate(document)
    vague = ({}, {"type": "object", "additionalProperties": True})

    def is_described(operation):
        replies = [each for status, each in operation["responses"].items() if status.startswith("2")]
        bodies = [operation.get("requestBody", {}), *replies]
        schemas = [media.get("schema", {}) for each in bodies for media in each.get("content", {}).values()]
        is_typed = all(schema.get("items", schema) not in vague for schema in schemas)
        return is_typed and "summary" in operation and "2XX" not in operation["responses"]

    unfinished = [(method, path) for method, path, each in every_operation(document) if not is_described(each)]
    assert unfinished == [("get", "/api/openapi.json")]
    assert [view for view in api_views(board.app) if UNDECLARED.search(inspect.getsource(view))] == []
    without_token = {path for _, path, each in every_operation(document) if each.get("security") == []}
    signals = {f"/api/signals/{name}" for name in ("webhook", "github", "gitlab", "sentry", "datadog", "pagerduty")}
    assert without_token == {"/api/health", "/api/routines/{routineId}/webhook", *signals}
    listing = document["paths"]["/api/tasks"]["get"]
    names = [each["name"] for each in listing["parameters"]]
    assert names == ["projectId", "column", "q", "includeArchived", "limit", "after"]
    assert "Link" in listing["responses"]["200"]["headers"]
    creating, attaching = (
        document["paths"][f"/api/tasks{path}"]["post"]["requestBody"]["content"]
        for path in ("", "/{taskId}/attachments")
    )
    assert list(creating) == ["application/json", FORM] and list(attaching) == [FORM]
    assert [each[FORM]["schema"]["required"] for each in (creating, attaching)] == [["description"], ["files"]]


def api_views(app):
    ours = (rule for rule in app.url_map.iter_rules() if not rule.endpoint.startswith("plugin_routes."))
    return [app.view_functions[rule.endpoint] for rule in ours if rule.rule.startswith("/api/")]


def test_real_replies_have_the_shapes_that_the_document_gives(board, repo):
    api = Client(board)
    script = Script([], [plan("a")], judge=[call("submit_ranking", ranking=["A", "B"], notes="Why.")])
    script.by_model = {name: runs(f"echo {name} > a") for name in ("m1", "m2")}
    race = [f"openai-compatible:{name}" for name in script.by_model]
    repo.commit({".fusion/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nTidy up."})
    api.ok("POST", "/tasks", {"description": board.model.learn(script), "race": race, "plannerThinking": "low"})
    api.ok("POST", "/tasks/FN-1/comments", {"text": "Mind the tests."})
    api.ok("PUT", "/settings", {"maxConcurrent": 3, "autoMerge": None, "copyFiles": [".env"]})
    api.ok("POST", "/providers", {"id": "lab", "url": board.model.environment["OPENAI_BASE_URL"]})
    api.ok("POST", "/backups")
    board.settle()
    rate_limits.note("lab", "big", {"x-ratelimit-limit": "9", "x-ratelimit-remaining": "3"}, 2**32)

    for part in ("", "/attempts", "/checks", "/comments", "/events", "/logs", "/diff", "/PROMPT.md"):
        api.ok("GET", f"/tasks/FN-1{part}")
    for address in ("/tasks/FN-2/checkpoints", "/tasks/FN-1/reviews", "/settings/sources", "/diagnostics/disk"):
        api.ok("GET", address)
    for name in ("tasks", "audit", "diagnostics", "export", "health", "projects", "providers", "settings", "skills"):
        api.ok("GET", f"/{name}")
    api.ok("GET", "/usage?days=2")
    for tour in (tour_task_files, tour_files_and_git, tour_processes, tour_devices):
        tour(api)
    api.ok("POST", "/tasks/FN-1/archive")
    tour_planning(api)
    assert [api.call("GET", address)[0] for address in ("/tasks/FN-9", "/usage?days=0")] == [404, 400]


def tour_task_files(api):
    form, headers = {"files": (BytesIO(b"Hello"), "a.txt"), "text": "See this."}, {"Authorization": f"Bearer {TOKEN}"}
    sent = api.board.client.post("/api/tasks/FN-1/attachments", data=form, headers=headers)
    operation = api.document["paths"]["/api/tasks/{taskId}/attachments"]["post"]
    api.check(operation["responses"][str(sent.status_code)], sent.json)
    assert api.board.call("POST", "/api/tasks/FN-1/attachments", b"text=No+file")[1]["code"] == "NO_FILE"
    notes = "/tasks/FN-1/documents/notes"
    api.ok("PUT", notes, {"text": "One"})
    api.ok("PUT", notes, {"text": "Two", "baseRevision": 1})
    api.ok("POST", f"{notes}/restore", {"revision": 1, "baseRevision": 2})
    for part in ("attachments", "attachments/a.txt", "documents", "documents/notes", "documents/notes/revisions"):
        api.ok("GET", f"/tasks/FN-1/{part}")
    assert api.ok("GET", f"{notes}/diff?from=1&to=2").endswith("-One\n+Two\n")
    api.ok("DELETE", notes)
    api.ok("DELETE", "/tasks/FN-1/attachments/a.txt")


def tour_files_and_git(api):
    api.ok("POST", "/files", {"name": "b"})
    api.ok("POST", "/files/rename?path=b", {"name": "c"})
    api.ok("PUT", "/files/content?path=c", {"text": "C", "version": api.ok("GET", "/files/content?path=c")["version"]})
    deleted = api.ok("DELETE", "/files?path=c")
    api.ok("GET", "/files/deleted")
    api.ok("POST", f"/files/deleted/{deleted['id']}/restore")
    for address in ("/files", "/files/content?path=.fusion", "/files/raw?path=c", "/git/status", "/git/diff?path=c"):
        api.ok("GET", address)
    for verb in ("stage", "unstage", "stage"):
        api.ok("POST", f"/git/{verb}", {"paths": ["c"]})
    commit = api.ok("POST", "/git/commits", {"message": "Add c"})
    api.ok("POST", "/git/branches", {"name": "side"})
    api.ok("POST", "/git/switch", {"name": "main"})
    api.ok("DELETE", "/git/branches/side")
    api.board.repo.git("remote", "add", "origin", ".")
    api.ok("POST", "/git/fetch")
    api.board.settle()
    for part in ("commits", f"commits/{commit['id']}/diff", "branches", "worktrees", "sync"):
        api.ok("GET", f"/git/{part}")


def tour_processes(api):
    api.ok("POST", "/scripts", {"name": "wait", "command": "sleep 60"})
    api.board.set(previewCommand="sleep 60")
    for kind, start in {"terminals": "/scripts/wait/run", "previews": "/previews"}.items():
        one = f"/{kind}/{api.ok('POST', start)['id']}"
        for method, address in (("GET", f"/{kind}"), ("GET", one), ("DELETE", one)):
            api.ok(method, address)
    api.ok("GET", "/scripts")
    api.ok("DELETE", "/scripts/wait")


def tour_devices(api):
    phone = f"/devices/{roster.admit('Phone').id}"
    api.ok("PATCH", phone, {"name": "Mine"})
    api.ok("POST", "/devices/pairing")
    for method, address in (("GET", "/devices"), ("GET", "/devices/push-key"), ("DELETE", f"{phone}/push")):
        api.ok(method, address)
    api.ok("DELETE", phone)


def tour_planning(api):
    talk = Talk(question("Where?", "Here", "There"), draft(), parts([], [1]))
    api.ok("POST", "/interviews", {"description": api.board.model.learn(talk)})
    for verb, body in {"answer": {"chosen": ["Here"]}, "break-down": {"description": talk.marker}}.items():
        api.board.settle()
        api.ok("POST", f"/interviews/1/{verb}", body)
    api.board.settle()
    assert api.ok("GET", "/interviews")[0]["subtasks"]
    assert api.ok("DELETE", "/interviews/1")["stage"] == "discarded"
    api.ok("POST", "/interviews/1/restore")
    api.ok("PUT", "/interviews/1/subtasks", {"subtasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B"}]})
    assert api.ok("POST", "/interviews/1/create-subtasks")["tasks"]
    api.ok("POST", "/todo-lists", {"name": "Soon"})
    for number, verb in enumerate(("task", "interview"), 1):
        api.ok("POST", "/todo-lists/1/items", {"text": "Paint it"})
        api.ok("POST", f"/todos/{number}/{verb}")
    api.ok("GET", "/todo-lists/1/items")
    api.ok("GET", "/todo-lists")
    api.ok("POST", "/tasks/import?dryRun", b"- [ ] One\n  - [x] Two\n")


class Search(Query):
    words: str
    priority: Priority | None = None
    page_size: int = Field(5, le=10)
    with_archived: bool = False


def test_a_query_passes_over_blanks_and_other_names_and_takes_a_bare_flag():
    found = Search.parse({"words": "a", "pageSize": "", "withArchived": "", "limit": "3"})

    assert (found.page_size, found.with_archived) == (5, True)
    with pytest.raises(BadInput, match=r"words is required\. pageSize: .* 10\."):
        Search.parse({"pageSize": "11"})


def test_a_route_appears_with_as_much_as_it_declares():
    app = Flask(__name__)

    def bare(number): ...
    def loose() -> ResponseReturnValue: ...
    def old() -> tuple[dict, int]: ...
    def raw() -> Response: ...
    def either(query: Search) -> Health | Created[Health] | tuple[str, Literal[204]]: ...

    for rule, view in {"bare/<int:number>": bare, "loose": loose, "old": old, "raw": raw, "either": either}.items():
        app.post(f"/api/{rule}")(view)
    document = operations.document(app, lambda rule: False)
    validate(document)
    found = {path: each for _, path, each in every_operation(document)}

    assert len(found) == 5 and found["/api/bare/{number}"]["parameters"][0]["schema"] == {"type": "integer"}
    assert found["/api/old"]["responses"]["2XX"]["content"]["application/json"]["schema"]["type"] == "object"
    assert list(found["/api/either"]["responses"]) == ["200", "201", "204", "414", "4XX", "5XX"]
    words, priority, *_ = found["/api/either"]["parameters"]
    assert words["required"] and not priority["required"] and priority["schema"]["enum"] == list(Priority)
