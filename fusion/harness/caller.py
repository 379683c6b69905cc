"""Getting one answer for a conversation: from whichever model can give it, within the budgets."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelResponse

from fusion.errors import FusionError
from fusion.harness import backoff, client, exhibits, fallback, rate_limits, sizes
from fusion.harness.failures import ProviderRefused, ProviderTrouble
from fusion.harness.fallback import Choice
from fusion.harness.meter import Meter
from fusion.harness.providers import Endpoint
from fusion.harness.record import Record
from fusion.harness.tools import Tool
from fusion.harness.viewer import Viewer
from fusion.store.settings import Settings

MOST_OUTAGES = 12


class Caller:
    def __init__(self, record: Record, settings: Settings, exhibit: exhibits.Finder = exhibits.none) -> None:
        self.record, self.settings, self.state = record, settings, record.state
        self.viewer = Viewer(record, exhibit)

    def ask(
        self,
        instructions: str,
        messages: Sequence[ModelMessage],
        tools: Sequence[Tool[Any]],
        on_draft: Callable[[ModelResponse], None] = lambda draft: None,
    ) -> ModelResponse:
        """Each failure rules its model out for a while, so the next round takes the other one or ends the loop."""
        while True:
            choice = fallback.choose(self.settings, time.time())
            if not (endpoint := choice.endpoint):
                raise choice.give_up()
            self._announce_fallback(endpoint, choice)
            shown = self.viewer.illustrate(messages, endpoint)
            meter = Meter(self.record, endpoint, sizes.of_request(instructions, messages, tools) + self.viewer.tokens)
            meter.book()
            try:
                with self.viewer.minding_refusal():
                    response = self._send(meter, instructions, shown, tools, on_draft)
            except exhibits.ShownTooMuch:
                continue
            except ProviderTrouble as trouble:
                self._back_off(endpoint, trouble)
            except ProviderRefused as refusal:
                fallback.note_refusal(endpoint, str(refusal), time.time())
            else:
                self._answered(endpoint, choice)
                return response

    def _send(
        self,
        meter: Meter,
        instructions: str,
        messages: Sequence[ModelMessage],
        tools: Sequence[Tool[Any]],
        on_draft: Callable[[ModelResponse], None],
    ) -> ModelResponse:
        so_far = ModelResponse([])

        def watch(draft: ModelResponse) -> None:
            nonlocal so_far
            so_far = draft
            on_draft(draft)

        try:
            endpoint, stop, silence = meter.endpoint, self.record.attempt.stop, self.settings.silence_timeout
            response = client.ask(
                endpoint,
                instructions,
                messages,
                tools,
                stop,
                watch,
                silence=silence,
                thinking=self.settings.thinking,
                on_headers=lambda headers: rate_limits.note(endpoint.provider.id, endpoint.model, headers, time.time()),
            )
        except Exception as error:
            if so_far.parts or not _was_turned_away(error):
                meter.settle(so_far, cut_off=True)
            else:
                meter.refund()
            raise
        meter.settle(response)
        return response

    def _announce_fallback(self, endpoint: Endpoint, choice: Choice) -> None:
        if choice.problems and self.state.stand_in != endpoint.name:
            with self.record.storing():
                self.state.stand_in = endpoint.name
                self.record.note(f"{choice.problems[0].cause} The fallback model, {endpoint.name}, takes over.")

    def _answered(self, endpoint: Endpoint, choice: Choice) -> None:
        with self.record.storing():
            backoff.forgive(endpoint.provider.id, time.time())
            self.state.outages = 0
            if self.state.stand_in and not choice.problems:
                self.state.stand_in = ""
                self.record.note(f"The main model, {endpoint.name}, is back.")

    def _back_off(self, endpoint: Endpoint, trouble: ProviderTrouble) -> None:
        with self.record.storing():
            self.state.outages += not trouble.busy
            self.record.note(str(trouble))
            backoff.strike(endpoint.provider.id, str(trouble), trouble.retry_after, time.time())
        if self.state.outages >= MOST_OUTAGES:
            raise FusionError(f"{trouble} That was try {self.state.outages}, the last.") from trouble


def _was_turned_away(error: Exception) -> bool:
    """If so, the provider did no work that it could charge for."""
    return not error.cut_off if isinstance(error, ProviderTrouble) else isinstance(error, FusionError)
