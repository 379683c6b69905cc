"""What the harness's tests share."""

import time
from contextlib import contextmanager
from dataclasses import dataclass

from fusion.harness import providers
from fusion.harness.backoff import ProviderBackoff
from tests.harness import wires

TASK = [
    ("submit_plan", {"summary": "Do it.", "steps": [{"title": "Step"}], "file_scope": ["a"]}),
    ("submit_review", {"verdict": "APPROVE"}),
    ("read", {"path": "absent"}),
    ("bash", {"command": "echo result-$((6*7)) | tee a"}),
    ("task_done", {"summary": "Done."}),
    ("submit_review", {"verdict": "APPROVE"}),
]


@dataclass
class Case:
    protocol: object
    base: str
    path: str
    key_header: str
    is_priced: bool = True


CASES = {
    "anthropic": Case(wires.anthropic, "", "/v1/messages", "authorization"),
    "openai": Case(wires.responses, "/v1", "/v1/responses", "authorization"),
    "google": Case(wires.gemini, "", ":streamGenerateContent?alt=sse", "x-goog-api-key"),
    "ollama": Case(wires.chat, "/v1", "/v1/chat/completions", "authorization", is_priced=False),
    "openai-compatible": Case(wires.chat, "/v1", "/v1/chat/completions", "authorization", is_priced=False),
}


@contextmanager
def connected(board, provider, turns, setting="model"):
    name = providers.PROVIDERS[provider].example_model or "local"
    with wires.Wire(CASES[provider].protocol, name, turns) as wire:
        url = f"http://127.0.0.1:{wire.server_port}{CASES[provider].base}"
        board.ok("PUT", f"/providers/{provider}", {"url": url, "key": "saved-key"})
        board.set(**{setting: f"{provider}:{name}"})
        yield wire


def let_the_backoff_pass(board):
    ProviderBackoff.update(until=time.time() - 1).execute()
    board.settle(later=400)


def logged(board, kind, task_id="FN-1"):
    return [each["title"] or each["text"] for each in board.ok("GET", f"/tasks/{task_id}/logs") if each["kind"] == kind]
