import asyncio
import json
import os
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from fusion.tasks import configuration
from tests.support import TOKEN
from tests.support.model import Script, call, done, writes
from tests.support.repo import Repo

HEADERS = {"Authorization": f"Bearer {TOKEN}", "Accept": "application/json, text/event-stream"}


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else json.loads(result.content[0].text)


def post(board, tool, path="/mcp", **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    return board.call("POST", path, message, HEADERS)[1]["result"]["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_steers_a_task_to_its_landing_over_http(server, model, mode):
    server.start(testCommand="true")
    script = Script([call("ask_user", question="Which name?"), *writes("a.txt").executor[:1], done()])

    async def journey():
        async with (
            httpx2.AsyncClient(headers=HEADERS) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            task_id = (await use(client, "task_create", description=model.learn(script)))["id"]
            server.reaches(task_id, "waiting")
            assert "Which name?" in (await use(client, "task_list"))["tasks"][0]["reason"]
            await use(client, "task_steer", id=task_id, text="Call it a.txt")
            server.reaches(task_id, "done")
            return await use(client, "task_show", id=task_id), await use(client, "task_logs", id=task_id, limit=100)

    shown, logs = asyncio.run(journey())

    assert [shown["commit"]] == server.repo.landed("FN-1")
    assert "Call it a.txt" in [entry["text"] for entry in logs]


def test_stdio_needs_no_server_and_uses_the_project_that_it_is_started_in(board, tmp_path):
    other = Repo(tmp_path / "other")
    configuration.add_project(str(other.path))
    program = StdioServerParameters(command="fusion", args=["mcp"], env=dict(os.environ), cwd=other.path)

    async def journey():
        async with Client(program) as client:
            await use(client, "task_create", description="Café", priority="high")
            steps = [await use(client, f"task_{verb}", id="fn-1") for verb in ("pause", "unpause", "retry")]
            return [each["status"] for each in steps], {tool.name for tool in (await client.list_tools()).tools}

    statuses, names = asyncio.run(journey())

    assert statuses == ["paused", "queued", "queued"]
    assert (board.task("FN-1")["projectId"], board.task("FN-1")["description"]) == (2, "Café")
    verbs = ("create", "list", "show", "logs", "steer", "retry", "pause", "unpause", "document_read", "document_write")
    assert names >= {"project_list", *(f"task_{verb}" for verb in verbs)}


def test_results_stay_small_and_lists_come_in_pages(board):
    for _ in range(3):
        board.add(text="word " * 60_000)

    first = post(board, "task_list", limit=2)
    rest = json.loads(post(board, "task_list", after=json.loads(first)["after"]))

    assert len(first) < 1000 and len(post(board, "task_show", id="FN-1")) < 10_000
    assert [each["id"] for each in rest["tasks"]] == ["FN-3"] and "after" not in rest


def test_a_wrong_call_is_answered_with_a_sentence(board, tmp_path):
    assert post(board, "task_show", id="FN-9") == "There is no task FN-9."
    assert post(board, "task_create", description=" ") == "description must not be empty."
    assert post(board, "task_create", description="x", column="todo") == "column is not a known field."
    assert post(board, "task_merge", id="FN-1").startswith("There is no tool task_merge.")

    configuration.add_project(str(Repo(tmp_path / "other").path))
    assert post(board, "task_list").startswith("Say which project")
    assert post(board, "task_list", "/mcp/?projectId=2") == post(board, "task_list", projectId=2) == '{"tasks":[]}'


def test_the_endpoint_refuses_in_json_and_never_redirects(board):
    def refusal(method, path, headers):
        status, reply = board.call(method, path, {}, headers)
        return status, reply["code"]

    assert refusal("POST", "/mcp", {}) == refusal("GET", "/.well-known/oauth-protected-resource", {})
    assert refusal("POST", "/mcp", {"Authorization": "Bearer wrong"}) == (401, "UNAUTHORIZED")
    assert refusal("POST", "/mcp", {**HEADERS, "Origin": "http://example.test"}) == (403, "FOREIGN_ORIGIN")
    assert refusal("GET", "/mcp", HEADERS) == (405, "METHOD_NOT_ALLOWED")
    assert board.call("POST", "/mcp", b"{", {**HEADERS, "Content-Type": "application/json"})[0] == 400


def test_a_client_cannot_hold_a_thread_by_listening(board):
    version, method = "2026-07-28", "subscriptions/listen"
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta, "notifications": {}}}

    _, reply = board.call("POST", "/mcp", message, {**HEADERS, "MCP-Protocol-Version": version, "Mcp-Method": method})

    assert reply["error"]["code"] == -32601


def test_the_app_starts_without_the_sdk(database):
    opened = "from fusion.store.database import open_database; open_database()"
    code = f"{opened}; import sys, fusion.wiring as w; w.create_app(); print('mcp' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "False\n"
