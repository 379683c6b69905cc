"""A whole task over each provider's own protocol, and which key goes where."""

import json

import pytest
from pydantic_ai.models import ModelRequestParameters

from fusion.harness import providers, sdks
from fusion.harness.conversations import Conversation
from tests.harness.support import CASES, TASK, connected, let_the_backoff_pass, logged
from tests.harness.wires import Silence


@pytest.mark.parametrize("provider", CASES)
def test_a_task_lands_over_the_providers_protocol(board, provider):
    with connected(board, provider, TASK) as wire:
        task = board.settle(board.add())
    case, usage = CASES[provider], task["usage"]

    assert task["outcome"] == "landed", task["reason"]
    assert all(case.path in path and "saved-key" in headers[case.key_header] for path, headers, _ in wire.requests)
    assert "result-42" in wire.requests[4][2] and "no file absent" in wire.requests[4][2]
    assert "You carry out one coding task" in wire.requests[4][2]
    assert (usage["inputTokens"], usage["cacheReadTokens"], usage["outputTokens"]) == (6000, 3600, 300)
    assert usage["cost"] > 0 if case.is_priced else usage["cost"] is None
    assert [each["text"] for each in board.ok("GET", "/tasks/FN-1/logs") if each["kind"] == "text"] == ["On it."] * 6


def test_anthropic_is_asked_to_cache_and_given_room_to_write_a_whole_file(board):
    with connected(board, "anthropic", TASK) as wire:
        board.settle(board.add())
    earlier, later = (json.loads(body) for _, _, body in wire.requests[3:5])

    assert "cache_control" in later["system"][-1] and "cache_control" in later["tools"][-1] and "cache_control" in later
    assert (later["system"], later["tools"]) == (earlier["system"], earlier["tools"])
    assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
    assert later["max_tokens"] >= 16_000


def test_geminis_thought_signature_survives_a_stored_conversation(board):
    with connected(board, "google", [*TASK[:2], ("ask_user", {"question": "Sure?"}), *TASK[3:]]) as wire:
        board.settle(board.add())
        board.do("FN-1", "comments", text="Yes")
        board.settle()

    assert "c2lnbmVk" in wire.requests[3][2]


@pytest.mark.parametrize(
    ("provider", "status", "error", "card"),
    [
        ("anthropic", 529, {"type": "overloaded_error", "message": "Overloaded"}, "queued"),
        ("anthropic", 401, {"type": "authentication_error", "message": "invalid x-api-key"}, "waiting"),
        ("anthropic", 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, "waiting"),
        ("google", 429, {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Too many requests"}, "queued"),
        ("google", 403, {"code": 403, "status": "PERMISSION_DENIED", "message": "Key is not allowed"}, "waiting"),
        ("openai", 400, {"type": "invalid_request_error", "message": "Unsupported parameter"}, "failed"),
    ],
)
def test_each_providers_errors_reach_the_card_in_its_own_words(board, provider, status, error, card):
    with connected(board, provider, [(status, {"error": error})]) as wire:
        board.add()
        board.step()
    task = board.task("FN-1")

    assert (task["status"], len(wire.requests)) == (card, 1) and error["message"] in task["reason"]


def test_a_key_is_never_sent_to_an_address_that_it_was_not_given_for(database, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    openai, local = providers.PROVIDERS["openai"], providers.PROVIDERS["openai-compatible"]
    assert providers.endpoint("openai:gpt").key == "from-the-environment"

    providers.save(local, url="http://localhost:8080/v1")
    assert providers.endpoint("openai-compatible:x").key is None

    providers.save(openai, key="saved")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:8081/v1")
    assert (providers.connection(openai).url, providers.connection(openai).key) == (openai.usual_url, "saved")
    assert providers.connection(openai, url="http://localhost:8082/v1").key is None
    providers.save(openai, url="http://localhost:8082/v1")
    assert providers.connection(openai).key is None


AMBIENT = {
    "ANTHROPIC_API_KEY": "ambient-1",
    "ANTHROPIC_AUTH_TOKEN": "ambient-2",
    "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway: ambient-3",
    "OPENAI_API_KEY": "ambient-4",
    "OPENAI_ADMIN_KEY": "ambient-5",
    "OPENAI_ORG_ID": "ambient-6",
    "OPENAI_PROJECT_ID": "ambient-7",
    "OPENAI_CUSTOM_HEADERS": "Authorization: Bearer ambient-8\nX-Gateway: ambient-9",
    "GOOGLE_API_KEY": "ambient-10",
    "GOOGLE_CLOUD_PROJECT": "ambient-11",
    "OLLAMA_API_KEY": "ambient-12",
}


@pytest.mark.parametrize("provider", CASES)
def test_nothing_of_the_environments_accounts_goes_to_another_address(board, provider, monkeypatch):
    for name, value in AMBIENT.items():
        monkeypatch.setenv(name, value)
    with connected(board, provider, TASK) as wire:
        board.add()
        board.step()
    [(path, headers, body)] = wire.requests

    assert "ambient-" not in f"{path}{headers}{body}" and "saved-key" in headers[CASES[provider].key_header]


def test_the_environments_organisation_goes_to_the_environments_address(board, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "our-organisation")
    with connected(board, "openai", TASK) as wire:
        monkeypatch.setenv("OPENAI_BASE_URL", providers.connection(providers.PROVIDERS["openai"]).url)
        board.add()
        board.step()

    assert wire.requests[0][1]["OpenAI-Organization"] == "our-organisation"


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "openai-compatible"])
@pytest.mark.parametrize("silence", [Silence(), Silence(after_events=2)], ids=["at first", "midway"])
def test_a_silent_model_is_asked_again_and_its_call_is_counted(board, provider, silence):
    board.set(silenceTimeout=1)
    with connected(board, provider, [silence, *TASK]):
        board.add()
        board.step()
        assert "sent nothing for 1 second (silenceTimeout)" in logged(board, "note")[0]
        assert board.task("FN-1")["usage"]["inputTokens"] > 0 and Conversation.get().outages == 1

        board.set(silenceTimeout=60)
        let_the_backoff_pass(board)

    assert board.task("FN-1")["outcome"] == "landed"


def test_claude_through_openrouter_is_asked_to_cache():
    name, address = "anthropic/claude-sonnet-4.6", "https://openrouter.ai/api/v1"
    model = sdks.model(providers.Endpoint(providers.PROVIDERS["openai-compatible"], name, address, "key"))

    asked, _ = model.prepare_request({"cache": True}, ModelRequestParameters())

    assert any("cache" in name and value for name, value in asked.items()), asked
