"""Providers that the user has added, each with a name, a protocol, an address and a key of its own."""

import pytest

from fusion.harness import providers
from fusion.store.secrets import Secret
from tests.harness.support import CASES, TASK
from tests.harness.test_providers import AMBIENT
from tests.harness.wires import Wire
from tests.support import TOKEN

URL = "http://127.0.0.1:9/v1"  # Only ever saved, and never called.


def add(board, name, wire, protocol="openai-compatible", **more):
    url = f"http://127.0.0.1:{wire.server_port}{CASES[protocol].base}"
    return board.ok("POST", "/providers", {"id": name, "protocol": protocol, "url": url, **more})


@pytest.mark.parametrize("protocol", CASES)
def test_a_task_lands_through_a_custom_provider_with_its_own_key(board, protocol):
    case = CASES[protocol]
    with Wire(case.protocol, "big", TASK) as wire:
        added = add(board, "lab", wire, protocol, key="labs-key")
        board.set(model="lab:big")
        task = board.settle(board.add())

    assert task["outcome"] == "landed", task["reason"]
    assert all(case.path in path and "labs-key" in headers[case.key_header] for path, headers, _ in wire.requests)
    assert added in board.ok("GET", "/providers") and added["custom"] and "labs-key" not in str(added)


@pytest.mark.parametrize("protocol", CASES)
def test_it_gets_no_other_key_even_at_the_address_that_the_environment_names(board, protocol, monkeypatch):
    with Wire(CASES[protocol].protocol, "big", TASK) as wire:
        url = add(board, "lab", wire, protocol)["url"]
        for name, value in {**AMBIENT, providers.PROVIDERS[protocol].url_variable: url}.items():
            monkeypatch.setenv(name, value)
        board.ok("PUT", f"/providers/{protocol}", {"key": "ambient-saved"})
        add(board, "twin", wire, protocol, key="ambient-twin")
        board.set(model="lab:big")
        board.add()
        board.step()
    [(path, headers, body)] = wire.requests

    assert "ambient-" not in f"{path}{headers}{body}"


def test_a_busy_provider_does_not_hold_up_another_of_the_same_protocol(board):
    chat = CASES["openai-compatible"].protocol
    with Wire(chat, "big", [(429, {"error": {"message": "Slow down"}})]) as busy, Wire(chat, "big", TASK) as free:
        add(board, "busy", busy)
        add(board, "free", free)
        board.set(model="busy:big", fallbackModel="free:big")

        assert board.settle(board.add())["outcome"] == "landed" and len(busy.requests) == 1


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        *((name, {}) for name in ("openai", "Anthropic", "acp", "a:b", "")),
        *(("lab", {"url": url}) for url in ("", "lab:8000", "ftp://lab", "http://:secret@lab", "http://l ab")),
        ("lab", {"protocol": "smoke"}),
    ],
)
def test_a_bad_name_or_address_is_refused_at_either_door(board, name, definition):
    definition = {"protocol": "openai", "url": URL, **definition}

    assert board.call("POST", "/api/providers", {"id": name, **definition})[0] == 400
    assert board.call("PUT", "/api/settings", {"customProviders": {name: definition}})[0] == 400
    assert providers.every() == providers.PROVIDERS


def test_the_key_stays_with_the_address_and_goes_with_it(board):
    def define(url, **more):
        board.set(customProviders={"lab": {"protocol": "openai", "url": url}}, **more)
        return providers.endpoint("lab:big")

    define(URL, model="lab:big")
    board.ok("PUT", "/providers/lab", {"key": "labs-key"})
    assert define(f"{URL}/").key == "labs-key"
    assert define(f"{URL}/other").key is None and define(URL).key is None

    board.ok("PUT", "/providers/lab", {"key": "labs-key"})
    assert board.ok("PUT", "/providers/lab", {"url": f"{URL}/moved"})["keySource"] is None
    assert board.ok("GET", "/settings")["customProviders"]["lab"]["url"] == f"{URL}/moved"

    board.ok("PUT", "/providers/lab", {"url": URL, "key": "new-key"})
    assert providers.endpoint("lab:big").key == "new-key"
    board.set(customProviders=None)
    assert Secret.select().count() == 0


def test_the_settings_page_adds_and_removes_one(board):
    def post(path, **fields):
        return board.client.post(path, data=fields, headers={"Authorization": f"Bearer {TOKEN}"}).status_code

    assert post("/settings/providers", id="lab", protocol="anthropic", url=URL, key="labs-key") == 303
    assert post("/settings/providers", id="lab", protocol="openai", url=URL) == 409
    page = board.page("/settings?scope=global")
    assert "Custom, Anthropic Messages" in page and "labs-key" not in page and "customProviders" not in page

    board.set(model="lab:big")
    assert post("/settings/providers/lab", forget="yes") == 303
    assert "provider-lab" not in board.page("/settings") and Secret.select().count() == 0
    assert "lab:big" in board.settle(board.add())["reason"]
