import time

import pytest

from fusion.devices import push, roster
from fusion.operations import exporting
from fusion.store.database import transaction
from fusion.tasks import transition
from fusion.tasks.models import find
from fusion.workflow.outcomes import Ask, Hold
from tests.support.model import writes
from tests.support.push_service import PushService


@pytest.fixture
def service():
    with PushService().serving() as service:
        yield service


@pytest.fixture
def phone(board, service):
    board.set(enginePaused=True)
    path = f"/devices/{roster.admit('iPhone').id}"
    assert board.ok("PUT", f"{path}/push", service.subscription)["push"]
    return path


def hold(board, reason="Which colour?", ask=Ask.ANSWER, text="Paint it"):
    task_id = board.add(text=text)
    with transaction():
        transition.hold(find(task_id), Hold(ask, reason))
    return task_id


def test_a_card_that_needs_a_person_is_pushed_once_and_a_burst_is_one_push(board, service, phone):
    board.settle(hold(board))
    claims = service.claims(board.ok("GET", "/devices/push-key")["publicKey"])
    [first], [headers] = service.messages, service.requests
    assert first.pop("event") and first == {
        "title": "FN-1 needs you: Paint it",
        "body": "Which colour?",
        "url": "/tasks/FN-1",
        "tag": "FN-1",
        "count": 1,
    }
    assert claims["aud"] == service.origin and claims["sub"] == "mailto:fusion@example.com"
    assert claims["exp"] < time.time() + 86400
    assert (headers["Content-Encoding"], headers["TTL"], headers["Urgency"]) == ("aes128gcm", "21600", "high")

    for _ in range(8):
        board.settle(hold(board))
    board.do("FN-2", "pause")
    board.settle(later=push.REST)
    assert [(each["title"], each["url"], each["count"]) for each in service.messages[1:]] == [
        ("7 cards need you", "/inbox", 8)
    ]

    board.do(hold(board), "archive")
    board.settle(later=push.REST)
    board.set(publicUrl="https://laptop.tail1234.ts.net:8443")
    board.settle(hold(board, "🔥" * 5000, Ask.ERROR, "🔥" * 5000))
    assert [each["title"][:13] for each in service.messages[2:]] == ["FN-11 failed:"]
    assert int(service.requests[-1]["Content-Length"]) <= 4096
    assert service.claims(board.ok("GET", "/devices/push-key")["publicKey"])["sub"] == "https://laptop.tail1234.ts.net"
    assert b"secret-endpoint" not in b"".join(exporting.pieces())


def test_a_busy_service_is_asked_again_a_refusal_is_shown_and_an_ended_subscription_is_dropped(board, service, phone):
    service.answers = [(503, {}), (429, {"Retry-After": "500"})]
    board.settle(hold(board))
    assert "answered 503" in board.page("/devices")
    board.settle(later=60)
    board.settle(later=400)
    assert len(service.requests) == 2
    board.settle(later=100)
    assert len(service.messages) == 1 and board.ok("GET", "/devices")[0]["pushProblem"] == ""

    service.answers = [(403, {})]
    board.settle(hold(board), later=push.REST)
    board.settle(later=3000)
    assert len(service.requests) == 4 and "refused it with 403" in board.page("/devices")

    for status in (404, 410):
        board.ok("PUT", f"{phone}/push", service.subscription)
        service.answers = [(status, {})]
        board.settle(hold(board))
        assert board.call("POST", f"/api{phone}/push/test")[1]["code"] == "PUSH_OFF"


def test_a_silent_service_holds_no_task_up_and_a_revoked_device_gets_nothing_more(board, service, phone):
    service.may_answer.clear()
    hold(board)
    board.run_until(lambda: service.requests)
    board.set(enginePaused=False)
    task_id = board.add(writes("new.txt"))
    board.run_until(lambda: board.task(task_id)["outcome"] == "landed")
    assert not service.messages

    board.ok("DELETE", phone)
    service.may_answer.set()
    board.settle(hold(board), later=3000)
    assert len(service.requests) == 1


def test_a_subscription_is_checked_tested_and_belongs_to_one_device(board, service, phone):
    good = service.subscription
    for bad in (
        {**good, "endpoint": "ftp://127.0.0.1/"},
        {**good, "endpoint": "https://127.0.0.1:port/"},
        {**good, "keys": {**good["keys"], "p256dh": "B" * 87}},
        {**good, "keys": {**good["keys"], "auth": "short"}},
    ):
        assert board.call("PUT", f"/api{phone}/push", bad)[0] == 400

    again = f"/devices/{roster.admit('iPhone').id}"
    board.ok("PUT", f"{again}/push", good)
    board.ok("POST", f"{again}/push/test")
    assert [each["push"] for each in board.ok("GET", "/devices")] == [False, True]
    assert [each["title"] for each in service.messages] == ["Notifications work"]

    assert not board.ok("DELETE", f"{again}/push")["push"]
    board.settle(hold(board))
    assert len(service.requests) == 1
