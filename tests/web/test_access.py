import re

import pytest

from fusion.api import hooks
from fusion.web.access import OPEN_TO_ALL, is_open_to_all
from tests.support import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def every_request(app, methods, signed_too=True):
    for rule in app.url_map.iter_rules():
        if not is_open_to_all(rule.rule) and (signed_too or not hooks.is_signed(app.view_functions[rule.endpoint])):
            path = re.sub(r"<any\('?([\w-]+)[^>]*>", r"\1", rule.rule)
            yield from ((method, re.sub(r"<[^>]*>", "1", path)) for method in rule.methods & methods)


def test_every_route_but_a_few_needs_the_token_or_a_signature(board):
    assert OPEN_TO_ALL == ("/api/health", "/login", "/pair", "/manifest.webmanifest", "/service-worker.js", "/offline")
    for method, path in every_request(board.app, {"GET", "POST", "PUT", "PATCH", "DELETE"}):
        response = board.client.open(path, method=method, headers={"Authorization": "Bearer wrong"})
        assert response.status_code == 401 or response.location.partition("?")[0] == "/login", (method, path)


def test_every_write_with_a_cookie_needs_the_csrf_token(board):
    board.client.get(f"/login?token={TOKEN}")
    for method, path in every_request(board.app, {"POST", "PUT", "PATCH", "DELETE"}, signed_too=False):
        assert board.client.open(path, method=method, data={"csrf": "guess"}).status_code == 403, (method, path)


def test_the_link_is_exchanged_for_a_cookie_that_scripts_cannot_read(board):
    assert board.client.get("/login?token=wrong").status_code == 401
    response = board.client.get(f"/login?token={TOKEN}")
    cookie = response.headers["Set-Cookie"]

    assert response.location == "/" and "HttpOnly" in cookie and "SameSite=Lax" in cookie and TOKEN not in cookie
    assert board.client.get("/api/tasks").status_code == 200
    board.client.post("/logout", data={"csrf": board.app.config["CSRF_TOKEN"]})
    assert board.client.get("/api/tasks").status_code == 401 and board.ok("GET", "/devices") == []


def test_signing_in_leads_back_to_the_page_asked_for_and_never_to_another_site(board):
    login = board.client.get("/tasks/FN-1?q=a%20b").location
    assert f'action="{login}"' in board.client.get(login).text
    assert board.client.post(login, data={"token": TOKEN}).location == "/tasks/FN-1?q=a%20b"

    for elsewhere in ("//other.example", "/\\other.example", "/\t/other.example", "https://other.example", "x", "/\n"):
        assert board.client.get("/login", query_string={"next": elsewhere}).location == "/"


def test_behind_a_proxy_the_public_address_is_ours_and_its_cookie_is_secure(board):
    def sign_in(**headers):
        return board.app.test_client().post("/login", data={"token": TOKEN}, headers=headers)

    public, forwarded = "board.example:8443", {"X-Forwarded-Host": "localhost", "X-Forwarded-Proto": "https"}
    assert sign_in(Host=public, **forwarded).json["code"] == "FOREIGN_HOST"
    assert "Secure" not in sign_in(**forwarded).headers["Set-Cookie"]  # Believing these is gunicorn's part.
    assert board.call("PUT", "/api/settings", {"publicUrl": f"https://{public}/fusion"})[0] == 400
    board.set(publicUrl=f"https://{public}")

    # As Caddy sends it, as nginx does with `Host $host`, and as nginx does by default.
    for host in (public, "board.example", "127.0.0.1:4040"):
        response = sign_in(Host=host, Origin=f"https://{public}")
        assert response.location == "/" and "Secure" in response.headers["Set-Cookie"]
        assert sign_in(Host=host, Origin="https://board.example:9").status_code == 403
    assert "Secure" not in sign_in(Host="localhost").headers["Set-Cookie"]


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
