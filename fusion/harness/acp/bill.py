"""What one turn of an agent costs. Fusion counts what the agent reports, and estimates the rest."""

from contextlib import suppress
from typing import Any

from acp import schema
from pydantic import ValidationError

from fusion.harness import budgets, spending
from fusion.harness.budgets import BYTES_A_TOKEN, Need
from fusion.harness.minutes import Minutes
from fusion.harness.transcript import ModelCall


class Bill:
    def __init__(self, minutes: Minutes, model: str, prompt: str) -> None:
        """Raises OverBudget or Postponed unless there is room for the turn to begin."""
        self.minutes, self.state, job = minutes, minutes.state, minutes.attempt.job
        self.call = ModelCall(project_id=job.project_id, subject=job.subject, role=minutes.brief.role, model=model)
        self.context = self.state.context_tokens + len(prompt) // BYTES_A_TOKEN
        self.has_called_tools = False
        self._count(self.context, 0, 0, 0, estimated=True)
        budgets.admit(minutes.attempt, minutes.brief, Need(tokens=self.context), self.call)

    def check(self) -> None:
        budgets.admit(self.minutes.attempt, self.minutes.brief, Need())

    def estimate(self, written: str, read: str) -> None:
        """After a tool call, the whole conversation is sent to the model once more."""
        self.has_called_tools = True
        self.context += (len(written) + len(read)) // BYTES_A_TOKEN
        if self.call.estimated:
            self.call.input_tokens += self.context
            self.call.output_tokens += len(written) // BYTES_A_TOKEN
        self._store()

    def add_tokens(self, used: schema.Usage) -> None:
        if self.call.estimated:
            self._count(0, 0, 0, 0, estimated=False)
        call, output = self.call, used.output_tokens or 0
        call.input_tokens += max(used.total_tokens - output, 0)
        call.output_tokens += output
        call.cache_read_tokens += used.cached_read_tokens or 0
        call.cache_write_tokens += used.cached_write_tokens or 0
        self._store()

    def note(self, update: schema.UsageUpdate) -> None:
        """The cost is the session's so far. Zero is what some report for a model whose price they do not know."""
        self.context = update.used or self.context
        if update.cost and update.cost.currency == "USD" and (total := update.cost.amount) > 0:
            before = self.state.session_dollars if total >= self.state.session_dollars else 0
            self.call.cost, self.state.session_dollars = (self.call.cost or 0) + total - before, total
        self._store()

    def close(self, answer: dict[str, Any]) -> None:
        """Some agents count tokens only in the answer that ends a turn, and some of those only for its last call."""
        with suppress(ValidationError):
            used = schema.Usage.model_validate(answer.get("usage"))
            if self.call.estimated and (not self.has_called_tools or used.total_tokens > 1.5 * self.context):
                self.add_tokens(used)

    def refund(self) -> None:
        spending.refund(self.call)

    def _count(self, sent: int, written: int, cache_read: int, cache_write: int, *, estimated: bool) -> None:
        call = self.call
        call.input_tokens, call.output_tokens, call.estimated = sent, written, estimated
        call.cache_read_tokens, call.cache_write_tokens = cache_read, cache_write

    def _store(self) -> None:
        spending.record(self.call)  # Even for an attempt that has been cancelled: the money is spent.
        with self.minutes.storing():
            self.state.context_tokens = self.context
