import json
import socket
import time

import pytest
from click.testing import CliRunner
from flask import Response

from fusion import wiring
from fusion.cli import main
from fusion.devices import pairing, roster
from fusion.devices.models import Device, PairingCode
from fusion.operations import exporting
from fusion.store import events
from fusion.store.database import transaction
from fusion.web import hangups
from tests.support import TOKEN

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"


def invite(board):
    return board.ok("POST", "/devices/pairing")["code"]


def pair(board, code):
    return board.app.test_client().post("/pair", data={"code": code}).status_code


def fusion(*words):
    return CliRunner().invoke(main, words).output


def test_a_code_survives_a_preview_and_signs_one_device_in_until_it_is_revoked(board):
    assert "listens on this machine only" in board.page("/devices") and "no QR code" in fusion("device", "pair")
    board.set(publicUrl="https://Board.example:443/")
    assert "█" in fusion("device", "pair")
    made, phone = json.loads(fusion("device", "pair", "--json")), board.app.test_client()
    assert made["url"] == f"https://board.example/pair?code={made['code']}"
    assert made["code"] in phone.get(f"/pair?code={made['code']}").text and phone.get("/api/tasks").status_code == 401
    assert made["code"].replace("-", "").encode() not in b"".join(exporting.pieces()).replace(b"-", b"")

    typed = made["code"].lower().replace("-", " ").replace("0", "o").replace("1", "l")
    assert phone.post("/pair", data={"code": typed}, headers={"User-Agent": IPHONE}).location == "/devices"
    assert phone.get("/api/tasks").status_code == 200 and pair(board, made["code"]) == 401

    [device] = board.ok("GET", "/devices")
    assert device["name"] == "Safari on iPhone"
    board.ok("PATCH", f"/devices/{device['id']}", {"name": "<b>Mine"})
    assert "<b>Mine" in fusion("device", "list") and "<b>Mine" not in board.page("/devices")
    assert "Signed <b>Mine out" in fusion("device", "revoke", device["id"])
    assert phone.get("/api/tasks").status_code == 401 and "no device" in fusion("device", "revoke", device["id"])


def test_a_code_ends_when_it_is_old_replaced_or_guessed_at(board):
    old = invite(board)
    PairingCode.update(expires_at=time.time() - 1).execute()
    assert pair(board, old) == 401

    replaced, code = invite(board), invite(board)
    assert {pair(board, replaced) for _ in range(pairing.MOST_GUESSES - 1)} == {401} and pair(board, code) == 303

    code = invite(board)
    assert {pair(board, "\0é") for _ in range(pairing.MOST_GUESSES)} == {401} and pair(board, code) == 401


def test_a_device_stays_while_it_is_used_and_goes_with_its_token_or_a_restore(board, monkeypatch):
    for _ in range(2):
        board.client.get(f"/login?token={TOKEN}")
    assert "Set-Cookie" not in board.client.get("/api/tasks").headers
    Device.update(seen_at=time.time() - 3600).execute()
    assert "Set-Cookie" in board.client.get("/api/tasks").headers
    roster.drop_outdated()
    [device] = roster.every()
    assert device.seen_at > time.time() - 3000

    with transaction():
        events.record("board:restored", "Restored.", None)
    newer = roster.admit("")
    assert roster.every() == [newer]

    monkeypatch.setenv("FUSION_TOKEN", "another-token")
    wiring.create_app()
    assert roster.every() == []


def test_revoking_cuts_that_devices_event_stream_and_no_other_connection(database):
    app = wiring.create_app()
    app.add_url_rule("/stream", "stream", lambda: Response(iter(["data: 1\n\n"]), mimetype="text/event-stream"))
    mine, other = app.test_client(), app.test_client()
    ends = [socket.socketpair() for _ in range(3)]
    for (served, _), (client, path) in zip(ends, [(mine, "/stream"), (other, "/stream"), (mine, "/")], strict=True):
        client.get(f"/login?token={TOKEN}")
        client.get(path, environ_overrides={"gunicorn.socket": served})

    with hangups.watching():
        roster.revoke(roster.every()[0])

    assert ends[0][1].recv(1, socket.MSG_DONTWAIT) == b""
    for _, browser in ends[1:]:
        with pytest.raises(BlockingIOError):
            browser.recv(1, socket.MSG_DONTWAIT)
