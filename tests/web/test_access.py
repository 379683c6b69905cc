import re

import pytest

from fusion.web.access import OPEN_TO_ALL
from tests.support import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def every_request(app, methods):
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in OPEN_TO_ALL:
            path = re.sub(r"<any\('?([\w-]+)[^>]*>", r"\1", rule.rule)
            yield from ((method, re.sub(r"<[^>]*>", "1", path)) for method in rule.methods & methods)


def test_every_route_but_a_few_needs_the_token(board):
    assert {"api_health.health", "access.login", "appearance.stylesheet", "assets.stylesheet", "static"} == OPEN_TO_ALL
    for method, path in every_request(board.app, {"GET", "POST", "PUT", "PATCH", "DELETE"}):
        response = board.client.open(path, method=method, headers={"Authorization": "Bearer wrong"})
        assert response.status_code == 401 or response.location == "/login", (method, path)


def test_every_write_with_a_cookie_needs_the_csrf_token(board):
    board.client.get(f"/login?token={TOKEN}")
    for method, path in every_request(board.app, {"POST", "PUT", "PATCH", "DELETE"}):
        assert board.client.open(path, method=method, data={"csrf": "guess"}).status_code == 403, (method, path)


def test_the_link_is_exchanged_for_a_cookie_that_scripts_cannot_read(board):
    assert board.client.get("/login?token=wrong").status_code == 401
    response = board.client.get(f"/login?token={TOKEN}")
    cookie = response.headers["Set-Cookie"]

    assert response.location == "/" and "HttpOnly" in cookie and "SameSite=Lax" in cookie and TOKEN not in cookie
    assert board.client.get("/api/tasks").status_code == 200
    board.client.post("/logout", data={"csrf": board.app.config["CSRF_TOKEN"]})
    assert board.client.get("/api/tasks").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Host": "[::1]:4040"}, 200),
        ({"Host": "board.example:8443"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_refused_even_with_the_token(board, monkeypatch, headers, status):
    monkeypatch.setenv("FUSION_ALLOWED_HOSTS", "board.example")

    assert board.call("GET", "/api/tasks", headers=BEARER | headers)[0] == status


def test_pages_allow_no_inline_or_outside_script(board):
    policy = board.client.get("/", headers=BEARER).headers["Content-Security-Policy"]

    assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
