import datetime
import gzip
import ssl
import time
from ipaddress import ip_address

import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fusion.errors import FusionError
from fusion.research import aside, fetching
from tests.research.support import PUBLIC, WAL, Reply, Web, article
from tests.support import until


def refusal(url, seconds=5):
    with pytest.raises(FusionError) as refused:
        fetching.page(url, seconds)
    return str(refused.value)


def redirect(to):
    return Reply(status=302, headers={"Location": to})


def test_only_public_addresses_count_as_public():
    private = "0.0.0.0 127.0.0.2 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 192.0.0.100 224.0.0.1 240.0.0.1"
    private += (
        " :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 fe80::1 fc00::1 fec0::1 ff0e::1 64:ff9b::7f00:1 2002:7f00:1:: 2001::1"
    )

    assert [each for each in private.split() if fetching.is_public(ip_address(each))] == []
    assert all(fetching.is_public(ip_address(each)) for each in (PUBLIC, "2606:2800::1", f"64:ff9b::{PUBLIC}"))


def test_the_address_that_was_checked_is_the_one_connected_to_on_every_redirect(web, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "http://127.0.0.1:1")
    answers = iter([[PUBLIC], ["127.0.0.1"]])
    web.names = {"fickle.test": lambda: next(answers), "inside.test": ["127.0.0.1"], "both.test": [PUBLIC, "::1"]}
    web.replies |= {"/in": redirect("http://inside.test/wal"), "/on": redirect("/wal"), "/loop": redirect("/loop")}
    web.replies["/file"] = redirect("file:///nothing")

    page = fetching.page("http://fickle.test:8080/wal", 5)
    assert WAL in page.text and "Buy now" not in page.text and page.title == "Write-ahead logging"
    assert web.lookups == ["fickle.test"] and web.requests[0].headers["Host"] == "fickle.test:8080"
    for host in ("fickle.test", "both.test", "127.0.0.1", "2130706433", "0x7f.1", "[::1]", "[::ffff:127.0.0.1]"):
        assert "not a public address" in refusal(f"http://{host}:{web.server_port}/wal")
    assert "inside.test is not a public address" in refusal("http://site.test/in")
    for url in ("ftp://site.test/", "http://me:pw@site.test/", "http://site.test/file", "/wal", "http://a.test:99999"):
        assert "Only plain http" in refusal(url)
    assert len(web.asked("/wal")) == 1 and set(web.connections) == {PUBLIC}

    assert WAL in fetching.page("http://site.test/on", 5).text
    assert "more than 5 times" in refusal("http://site.test/loop")


def test_size_time_and_kind_are_capped_and_encodings_are_read(web):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        for _ in range(10):
            request.wfile.write(b"a")
            time.sleep(0.04)

    packed = gzip.compress(b"a" * (fetching.LARGEST + 1), 1)
    web.replies |= {"/bomb": Reply(packed, headers={"Content-Encoding": "gzip"}), "/drip": drip}
    web.replies["/nested"] = Reply(gzip.compress(packed), headers={"Content-Encoding": "gzip, gzip"})
    web.replies["/image"] = Reply(b"GIF89a", headers={"Content-Type": "image/gif"})
    web.replies["/old"] = Reply(
        article("Тест", "Привет").encode("cp1251"), headers={"Content-Type": "text/html; charset=windows-1251"}
    )
    web.replies["/plain"] = Reply("<b> stays", headers={"Content-Type": "text/plain; charset=nonsense"})

    assert "larger than" in refusal("http://site.test/bomb")
    assert "more than once" in refusal("http://site.test/nested")
    assert "within 0.2 s" in refusal("http://site.test/drip", 0.2)
    assert "image/gif" in refusal("http://site.test/image") and "answered 404" in refusal("http://site.test/none")
    assert "Привет" in fetching.page("http://site.test/old", 5).text
    assert fetching.page("http://site.test/plain", 5).text == "<b> stays"


def test_a_page_is_read_in_a_process_that_ends_when_it_is_late_or_idle(web, monkeypatch):
    web.replies["/maze"] = "<html><body>" + "<div><a href=x>a</a></div>" * 100_000
    web.replies["/broken"] = Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"})
    assert "damaged or locked" in refusal("http://site.test/broken")
    with monkeypatch.context() as hurried:
        hurried.setattr(fetching, "SECONDS_TO_READ", 0.05)
        assert refusal("http://site.test/maze") == "Reading it took more than 0.05 s."

    assert WAL in fetching.page("http://site.test/wal", 5).text
    reader = list(aside._idle)[-1].pid
    monkeypatch.setattr(aside, "IDLE_SECONDS", 0)
    assert WAL in fetching.page("http://site.test/wal", 5).text
    until(lambda: not psutil.pid_exists(reader))


def test_a_certificate_is_checked_against_the_name_and_not_the_address(monkeypatch, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=site.test"), datetime.timedelta(1)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    named = unsigned.add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "site.pem").write_bytes(named.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    web, serving = Web(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(tmp_path / "site.pem")
    web.socket, web.trusted = serving.wrap_socket(web.socket, server_side=True), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    web.trusted.load_verify_locations(tmp_path / "site.pem")
    web.replies = {"/": Reply("Hello", headers={"Content-Type": "text/plain"}), "/on": redirect("https://other.test/")}
    monkeypatch.setattr(fetching, "resolve", web.resolve)
    monkeypatch.setattr(fetching, "transport", web.transport)

    with web.serving():
        assert fetching.page("https://site.test/", 5).text == "Hello"
        assert "Hostname mismatch" in refusal("https://site.test/on") and len(web.asked("/")) == 1
