import json

from click.testing import CliRunner

from fusion.cli import main
from fusion.workflow import library
from tests.designer.support import SMALL
from tests.support import TOKEN


def test_the_api_keeps_and_checks_workflows(board):
    listed = board.ok("GET", "/workflows")
    assert listed[0]["id"] == "builtin:coding" and listed[0]["columns"][0]["role"] == "intake"
    assert listed[0].keys() == {"id", "name", "description", "readOnly", "columns", "groups", "fields"}
    script = next(each for each in board.ok("GET", "/workflows/kinds") if each["name"] == "script")
    assert [(each["type"], each["isCommand"]) for each in script["options"][:2]] == [("text", True), ("boolean", False)]

    made = board.ok("POST", "/workflows/import", SMALL.encode())
    assert made["unapprovedCommands"] == [{"node": "lint", "command": "echo imported"}]
    assert board.call("POST", "/api/workflows", made)[1]["code"] == "WORKFLOW_EXISTS"
    assert board.call("PUT", "/api/workflows/builtin:coding", made)[1]["code"] == "READ_ONLY"
    assert board.call("POST", "/api/workflows", {**made, "id": "b", "edges": []})[1]["code"] == "BAD_WORKFLOW"
    exported = board.ok("GET", f"/workflows/{made['id']}/export").encode()
    assert board.ok("POST", "/workflows/import?replace", exported) == made

    report = board.ok("POST", "/workflows/validate", SMALL.replace("kind: script", "kind: shell").encode())
    assert not report["valid"] and [(each["part"], each["name"]) for each in report["problems"]] == [("node", "lint")]
    run = board.ok("POST", "/workflows/builtin:coding/dry-run", {"outcomes": {"test": ["failure*"]}, "fast": True})
    assert (run["ending"], run["path"][-1]["budget"]) == ("exhausted", {"spent": 3, "of": 3})
    assert board.ok("DELETE", "/workflows/lint-first") == board.ok("POST", "/workflows/lint-first/restore") == made


def test_the_command_line_and_an_mcp_client_use_the_same_verbs(board, tmp_path):
    def fusion(*words, status=0, given=None):
        result = CliRunner().invoke(main, ["workflow", *map(str, words)], given, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    def tool(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        headers = {"Authorization": f"Bearer {TOKEN}", "Accept": "application/json, text/event-stream"}
        return board.call("POST", "/mcp", message, headers)[1]["result"]["content"][0]["text"]

    file, broken = tmp_path / "own.yaml", SMALL.replace("target: done", "target: gone")
    fusion("export", "coding", file)
    assert fusion("validate", file) == "It has no problem.\n" and fusion("import", file) == "Saved custom:coding.\n"
    assert "exists" in fusion("import", file, status=1) and fusion("import", file, "--replace", "--json")["nodes"]
    assert "REVISE → execute (rework 3)" in fusion("show", "custom:coding") and "all|any|quorum" in fusion("kinds")
    assert "2 of 3" in fusion("dry-run", "coding", "test=failure,failure", "--groups", "")
    assert fusion("delete", "coding") == "Deleted custom:coding.\n" and "custom:" not in fusion("list")
    assert fusion("validate", "-", given=broken, status=1).startswith(tool("workflow_validate", text=broken))

    assert "must approve the commands of lint" in tool("workflow_save", text=SMALL)
    read = tool("workflow_read", id="lint-first")
    version, changed = read.split()[2], read.replace("label: Lint", "label: Tidy")
    assert "exists" in tool("workflow_save", text=changed)
    assert "Saved" in tool("workflow_save", text=changed, version=version)
    assert "has changed" in tool("workflow_save", text=SMALL, version=version)
    assert library.load("custom:lint-first").nodes[0].label == "Tidy" and "Lint first" in tool("workflow_list")
