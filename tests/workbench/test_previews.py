import http.client
import json
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from fusion.devices import roster
from fusion.web import hangups
from fusion.workbench import dev_servers, preview_commands, previews
from tests.support import processes_in, until
from tests.support.model import writes

SERVER = Path(__file__).with_name("dev_server.py").read_text()


@pytest.fixture
def repo(repo):
    repo.commit({"server.py": SERVER})
    return repo


def settled(board, preview):
    return until(lambda: (now := board.ok("GET", f"/previews/{preview['id']}"))["state"] != "starting" and now)


def ask(preview, path="/", method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", preview["port"], timeout=30)
    connection.request(method, path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


def enter(preview):
    address = urlsplit(preview["url"])
    status, headers, _ = ask(preview, f"{address.path}?{address.query}")
    assert (status, headers["Location"]) == (303, "/") and "HttpOnly" in headers["Set-Cookie"]
    return headers["Set-Cookie"].partition(";")[0]


def is_closed(preview):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", preview["port"])) != 0


def test_two_tasks_with_the_users_own_port_each_get_a_guarded_preview_that_ends_with_the_worktree(bench):
    bench.settle(bench.add(writes("b"), column="todo"))
    with socket.create_server(("127.0.0.1", 0)) as users_own:
        bench.set(previewCommand=f"python3 server.py {users_own.getsockname()[1]}", allowNetwork=True)
        started = [bench.ok("POST", "/previews", {"task": task}) for task in ("FN-1", "FN-2")]
        first, second = (settled(bench, each) for each in started)
    assert (first["state"], second["state"], first["sandboxed"]) == ("ready", "ready", True)
    assert bench.ok("POST", "/previews", {"task": "FN-1"})["id"] == first["id"]
    cookie, other = enter(first), enter(second)
    assert json.loads(ask(second, Cookie=other)[2])["folder"] == "fn-2"

    assert [ask(first)[0], ask(first, Cookie=other)[0], ask(first, "/.fusion/enter?key=guess")[0]] == [401] * 3
    assert ask(first, Cookie=cookie, Origin=f"http://127.0.0.1:{second['port']}")[0] == 403

    session, phone = bench.app.config["SESSION_COOKIE_NAME"], f"laptop.example:{first['port']}"
    sent = {"Cookie": f"{session}=secret; app=1; {cookie}; {other}", "Host": phone, "Origin": f"http://{phone}"}
    _, headers, body = ask(first, method="POST", body=b"x" * 300_000, **sent)
    seen, local = json.loads(body), f"localhost:{first['port']}"
    assert (seen["folder"], seen["size"]) == ("fn-1", 300_000)
    assert [seen["headers"][name] for name in ("cookie", "host", "origin")] == ["app=1", local, f"http://{local}"]
    assert (headers.get_all("Set-Cookie"), headers["Location"]) == (["app=2"], f"http://{phone}/next")

    with socket.create_connection(("127.0.0.1", first["port"]), 30) as reloader:
        upgrade = f"GET / HTTP/1.1\r\nHost: x\r\nCookie: {cookie}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        reloader.sendall(f"{upgrade}again\n".encode())
        assert b"hello again\n" in iter(reloader.makefile("rb").readline, b"")

    page = bench.page("/workbench/previews?task=FN-1")
    assert "Listening &lt;b&gt;now" in page and "Other previews" in page and "?key=" not in page
    bench.ok("POST", f"/previews/{first['id']}/restart")
    assert settled(bench, first)["url"] == first["url"] and ask(first, Cookie=cookie)[0] == 200
    with hangups.watching():
        roster.revoke(roster.admit("A lost phone"))
    assert ask(first, Cookie=cookie)[0] == 401 and ask(first, Cookie=enter(settled(bench, first)))[0] == 200

    bench.do("FN-1", "merge")
    bench.settle()
    assert [each["task"] for each in bench.ok("GET", "/previews")] == ["FN-2"]
    assert is_closed(first) and not processes_in(bench.worktree("FN-1"), "python3")


def test_a_preview_is_set_up_says_why_it_failed_and_stops_when_idle(bench, monkeypatch):
    assert bench.call("POST", "/api/previews", {})[1]["code"] == "NO_PREVIEW_COMMAND"
    bench.set(previewCommand="cat made; echo $FUSION_TOKEN$OPENAI_API_KEY! >&2; exit 3", setupCommand="echo no; false")
    failed = settled(bench, bench.ok("POST", "/previews", {"task": "FN-1"}))
    assert (failed["reason"], failed["log"]) == ("The set-up command failed (exit code 1).", "no\n")

    bench.set(setupCommand="echo once >> made")
    for _ in range(2):
        failed = settled(bench, bench.ok("POST", "/previews", {"task": "FN-1"}))
        assert (failed["reason"], failed["log"]) == ("The server ended (exit code 3).", "once\n!\n")
    assert ask(failed, Cookie=enter(failed))[0] == 503
    assert b"made" not in previews.running.find(failed["id"]).spot.worktree.listed("--others")

    bench.set(previewCommand="sleep 600")
    with monkeypatch.context() as patch:
        patch.setattr(dev_servers, "SECONDS_TO_LISTEN", 0)
        assert "Nothing listened" in settled(bench, bench.ok("POST", "/previews", {"task": "FN-1"}))["reason"]
    assert not bench.sleepers()

    bench.set(previewCommand="python3 server.py $PORT")
    own = settled(bench, bench.ok("POST", "/previews", {}))
    assert not own["sandboxed"] and json.loads(ask(own, Cookie=enter(own))[2])["folder"] == "repo"
    monkeypatch.setattr(previews, "IDLE_SECONDS", 0)
    until(lambda: not bench.ok("GET", "/previews"))
    assert is_closed(own) and not processes_in(bench.repo.path, "python3")


def test_a_command_is_suggested_from_the_projects_files(board):
    def after(files):
        board.repo.commit(files)
        return preview_commands.suggest(board.project)

    assert after({"package.json": "{"}) == ""
    assert after({"manage.py": ""}) == "python3 manage.py runserver $PORT"
    assert after({"package.json": '{"scripts": {"start": "node app"}}'}) == "npm run start"
    assert after({"package.json": '{"scripts": {"dev": "vite"}}'}) == "npm run dev -- --port $PORT"
    assert after({"pnpm-lock.yaml": ""}) == "pnpm run dev --port $PORT"
    assert 'value="pnpm run dev --port $PORT"' in board.page("/workbench/previews")
