import io
from types import SimpleNamespace

import pytest
from flask import Flask, request

from fusion import signatures
from fusion.api import hooks
from fusion.web import errors


@pytest.fixture
def post():
    app = Flask(__name__)
    errors.install(app)

    @app.post("/api/<name>")
    @hooks.signed
    def hook(name):
        given = request.headers.get(signatures.HEADER, "")
        return str(
            len(hooks.delivery(lambda body: signatures.is_right(given, "key", body), scope=request.args.get("of")))
        )

    def post(path="/api/a", body=b"{}", secret="key", chunked=False):
        headers = {signatures.HEADER: signatures.sign(secret, body)}
        # As gunicorn hands a chunked body on.
        stream = {"wsgi.input": io.BytesIO(body), "wsgi.input_terminated": True, "HTTP_TRANSFER_ENCODING": "chunked"}
        return app.test_client().post(path, data=body, headers=headers, environ_overrides=stream if chunked else {})

    return post


def test_a_signature_is_that_of_rfc_4231_and_nothing_else_is_right():
    body, digest = b"what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
    assert signatures.sign("Jefe", body) == f"sha256={digest}"
    assert signatures.is_right(f" SHA256={digest.upper()} ", "Jefe", body)
    for wrong in ("", digest, f"sha256={digest[:-1]}", "sha256=é\ud800"):
        assert not signatures.is_right(wrong, "Jefe", body)
    assert not any(signatures.is_right(signatures.sign("", body), secret, body) for secret in ("", None))
    assert not signatures.same("é\ud800", "é?") and signatures.same("a\udcff", "a\udcff")
    assert signatures.is_right(signatures.sign("\udcff", body), "\udcff", body)  # A variable that is not UTF-8.


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_may_be_as_large_as_the_limit_and_no_larger(post, chunked):
    assert post(body=b"x" * hooks.LARGEST, chunked=chunked).text == str(hooks.LARGEST)
    for excess in (1, 2):
        refused = post(body=b"x" * (hooks.LARGEST + excess), chunked=chunked)
        assert refused.status_code == 413 and "2,000,000 bytes" in refused.json["error"]


def test_each_address_has_a_rate_that_only_genuine_deliveries_use_up(post, monkeypatch):
    now = 100.0
    monkeypatch.setattr(hooks, "BURST", 4)
    monkeypatch.setattr(hooks, "time", SimpleNamespace(monotonic=lambda: now))
    assert {post(secret="wrong").status_code for _ in range(5)} == {401}
    assert [post().status_code for _ in range(6)] == [200] * 4 + [429] * 2
    assert post().headers["Retry-After"] == "1" and post("/api/a?other=1").status_code == 429
    assert [post("/api/b").status_code, post("/api/a?of=2").status_code] == [200, 200]
    now += 1
    assert [post().status_code for _ in range(3)] == [200, 200, 429]
