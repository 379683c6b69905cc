"""What providers' headers say about their limits."""

from datetime import UTC, datetime

import pytest

from fusion.harness import rate_limits
from tests.harness import wires
from tests.harness.support import TASK, connected

NOW = datetime(2030, 1, 1, tzinfo=UTC).timestamp()


def openai(limit="100", remaining="25", reset="1s"):
    return {
        "x-ratelimit-limit-tokens": limit,
        "x-ratelimit-remaining-tokens": remaining,
        "x-ratelimit-reset-tokens": reset,
    }


def anthropic(name, **parts):
    return {f"anthropic-ratelimit-{name}-{part}": value for part, value in parts.items()}


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (openai(reset="6m0.5s"), [("tokens", 0.75, 25, 360.5)]),
        (openai(reset="250ms"), [("tokens", 0.75, 25, 0.25)]),
        (openai(reset="30"), [("tokens", 0.75, 25, 30)]),
        (openai(reset=f"{NOW + 9:.0f}000"), [("tokens", 0.75, 25, 9)]),
        (openai(reset="9999-01-01T00:00:00Z"), [("tokens", 0.75, 25, None)]),
        (openai(remaining="0", reset="soon"), [("tokens", 1, 0, None)]),
        (
            anthropic("input-tokens", limit="8", remaining="6", reset="2030-01-01T00:01:00Z"),
            [("input tokens", 0.25, 6, 60)],
        ),
        (anthropic("unified-5h", utilization="0.4", reset=f"{NOW + 7200:.0f}"), [("unified 5h", 0.4, None, 7200)]),
        *((openai(limit=bad), []) for bad in ("0", "-1", "nan", "", "9" * 30)),
    ],
)
def test_each_way_of_writing_a_window_is_read_and_nonsense_is_left_out(database, headers, expected):
    rate_limits.note("lab", "big", headers, NOW)
    found = rate_limits.since(0)

    assert [
        (each.name, each.used, each.remaining, each.resets_at and each.resets_at - NOW) for each in found
    ] == expected


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama", "openai-compatible"])
@pytest.mark.parametrize("turns", [TASK, [(429, {"error": {"message": "Slow down"}})]], ids=["answered", "refused"])
def test_a_responses_headers_reach_the_report(board, provider, turns, monkeypatch):
    sent = anthropic("tokens", limit="100", remaining="25") if provider == "anthropic" else openai()
    end_headers = wires._Handler.end_headers

    def with_limits(handler):
        for header in sent.items():
            handler.send_header(*header)
        end_headers(handler)

    monkeypatch.setattr(wires._Handler, "end_headers", with_limits)
    with connected(board, provider, turns):
        board.add()
        board.step()
    [window] = board.ok("GET", "/usage")["rateLimits"]

    assert (window["provider"], window["name"], window["limit"], window["remaining"]) == (provider, "tokens", 100, 25)
    assert "25 of 100" in board.page("/usage")
    board.ok("DELETE", f"/providers/{provider}")
    assert board.ok("GET", "/usage")["rateLimits"] == []
