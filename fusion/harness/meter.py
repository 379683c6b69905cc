"""Paying for one call. Its estimate is booked before it is sent, and corrected when it ends.

So calls that run at the same time cannot all take the last of a budget, and one that dies with the server still counts.
"""

from pydantic_ai.messages import ModelResponse
from pydantic_ai.usage import RequestUsage

from fusion.harness import budgets, client, sizes, spending
from fusion.harness.budgets import Need
from fusion.harness.providers import Endpoint
from fusion.harness.record import Record
from fusion.harness.transcript import ModelCall


class Meter:
    def __init__(self, record: Record, endpoint: Endpoint, request_tokens: int) -> None:
        self.record, self.endpoint, self.request_tokens = record, endpoint, request_tokens
        job = record.attempt.job
        self.call = ModelCall(project_id=job.project_id, subject=job.subject, role=record.brief.role)
        self.call.model = endpoint.name

    def book(self) -> None:
        """Raises OverBudget or Postponed unless the call fits the caps as they are set at this moment."""
        self._estimate(RequestUsage(input_tokens=self.request_tokens))
        need = Need(self.call.cost or 0, self.request_tokens)
        budgets.admit(self.record.attempt, self.record.brief, need, self.call)

    def settle(self, response: ModelResponse, *, cut_off: bool = False) -> None:
        """Even for an attempt that has been cancelled: the money is spent."""
        used = response.usage
        if used.input_tokens and used.output_tokens and not cut_off:
            self._count(used, client.price(response), estimated=False)
        else:
            guess = RequestUsage(
                input_tokens=used.input_tokens or self.request_tokens,
                output_tokens=max(used.output_tokens, sizes.of_messages([response])),
                cache_read_tokens=used.cache_read_tokens,
                cache_write_tokens=used.cache_write_tokens,
            )
            self._estimate(guess)
        spending.record(self.call)

    def refund(self) -> None:
        spending.refund(self.call)

    def _estimate(self, used: RequestUsage) -> None:
        self._count(used, client.quote(self.endpoint, used), estimated=True)

    def _count(self, used: RequestUsage, cost: float | None, *, estimated: bool) -> None:
        call = self.call
        call.input_tokens, call.output_tokens = used.input_tokens, used.output_tokens
        call.cache_read_tokens, call.cache_write_tokens = used.cache_read_tokens, used.cache_write_tokens
        call.cost, call.estimated = cost, estimated
