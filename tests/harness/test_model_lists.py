"""Lists of models, read from each protocol's own route."""

import json
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from fusion.cli import main
from fusion.harness import model_lists
from tests.harness.support import CASES
from tests.harness.wires import Silence


def ids(*names, **more):
    return {"data": [{"id": name} for name in names], **more}


def gemini(name, method="generateContent"):
    return {"name": f"models/{name}", "supportedGenerationMethods": [method]}


PAGES = {
    "anthropic": {
        "/v1/models?limit=1000": ids("small", has_more=True, last_id="small"),
        "/v1/models?limit=1000&after_id=small": ids("big", has_more=False, last_id="big"),
    },
    "google": {
        "/v1beta/models?pageSize=1000": {"models": [gemini("small")], "nextPageToken": "next"},
        "/v1beta/models?pageSize=1000&pageToken=next": {"models": [gemini("big"), gemini("vectors", "embedContent")]},
    },
    "openai": {"/v1/models": ids("small", "big")},
    "ollama": {"/v1/models": ids("small", "big")},
    "openai-compatible": {"/v1/models": ids("small", has_more=True), "/v1/models?after=small": ids("big")},
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        page = self.server.pages[self.path]
        if isinstance(page, Silence):
            self.rfile.read()
            return
        self.send_response(page if isinstance(page, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def listing(pages):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests = pages, []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def serve(board, monkeypatch):
    def serve(name, pages, protocol="openai"):
        server = servers.enter_context(listing(pages))
        url = f"http://127.0.0.1:{server.server_port}{CASES[protocol].base}"
        board.ok("POST", "/providers", {"id": name, "protocol": protocol, "url": url, "key": f"{name}-key"})
        return server

    for name in board.model.environment:
        monkeypatch.delenv(name)
    model_lists._names.cache_clear()
    with ExitStack() as servers:
        yield serve


@pytest.mark.parametrize("protocol", CASES)
def test_every_page_of_the_list_is_read_with_the_providers_key(board, serve, protocol):
    server = serve("lab", PAGES[protocol], protocol)
    listed = board.ok("GET", "/providers/lab/models")

    assert listed == [{"id": "lab:big", "name": "big"}, {"id": "lab:small", "name": "small"}]
    assert all("lab-key" in headers[CASES[protocol].key_header] for headers in server.requests)


def test_a_list_is_kept_for_a_minute_or_until_the_key_changes(board, serve, monkeypatch):
    clock = SimpleNamespace(time=lambda: 0, monotonic=time.monotonic)
    monkeypatch.setattr(model_lists, "time", clock)
    server = serve("lab", PAGES["openai"])

    def requests_so_far():
        board.ok("GET", "/providers/lab/models")
        return len(server.requests)

    assert [requests_so_far(), requests_so_far()] == [1, 1]
    board.ok("PUT", "/providers/lab", {"key": "another"})
    assert requests_so_far() == 2
    clock.time = lambda: 60
    assert requests_so_far() == 3


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (401, "Check its key"),
        (404, "answered 404"),
        (302, "answered 302"),
        (b"<html>", "no list of models"),
        (["big"], "no list of models"),
        (ids(7), "no list of models"),
        (ids("big", has_more=True), "goes on after 20 pages"),
    ],
)
def test_a_provider_that_gives_no_list_gets_a_sentence(board, serve, page, words):
    serve("lab", {"/v1/models": page, "/v1/models?after=big": page})
    status, reply = board.call("GET", "/api/providers/lab/models")

    assert status == 502 and words in reply["error"]


def test_a_silent_provider_is_given_up_on(board, serve, monkeypatch):
    monkeypatch.setattr(model_lists, "TIMEOUT", 0.2)
    serve("lab", {"/v1/models": Silence()})

    assert "within 0.2 seconds" in board.call("GET", "/api/providers/lab/models")[1]["error"]


def test_a_provider_that_needs_a_key_is_not_asked_without_one(board, serve):
    server = serve("lab", PAGES["anthropic"], "anthropic")
    board.ok("PUT", "/providers/anthropic", {"url": f"http://127.0.0.1:{server.server_port}"})

    assert board.call("GET", "/api/providers/anthropic/models")[1]["code"] == "NO_KEY" and not server.requests


def test_one_providers_trouble_hides_no_other_list_from_the_command_or_the_page(board, serve):
    serve("broken", {"/v1/models": 500})
    serve("lab", {"/v1/models": ids("big", '"><b>')})
    every, one = (CliRunner().invoke(main, words) for words in (["models"], ["models", "lab", "--json"]))

    assert every.exit_code == 1 and "lab:big\n" in every.stdout and "broken answered 500" in every.stderr
    assert one.exit_code == 0 and json.loads(one.stdout) == board.ok("GET", "/providers/lab/models")
    assert '<option value="lab:big">' in board.page("/settings/models") and "<b>" not in board.page("/settings/models")
    assert '<option value="big">' in board.page("/settings/models?provider=lab")
