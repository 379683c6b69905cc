"""From one prompt until the agent stops: following what it does, answering it, and stopping it when it must."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from acp import RequestError, schema
from pydantic import ValidationError

from fusion.errors import BadInput, FusionError
from fusion.harness import circles, prompts, tools
from fusion.harness.acp import link, permissions
from fusion.harness.acp.bill import Bill
from fusion.harness.acp.calls import Call
from fusion.harness.acp.link import Message
from fusion.harness.acp.session import Session
from fusion.harness.acp.speech import Speech
from fusion.harness.brief import NeedsReply
from fusion.harness.exhibits import Piece
from fusion.harness.failures import OutOfTurns, OverBudget, Postponed, ProviderRefused, ProviderTrouble
from fusion.harness.minutes import Minutes
from fusion.harness.tools import Tool
from fusion.harness.transcript import Said
from fusion.store.settings import Settings
from fusion.workflow.outcomes import Hold

SECONDS_TO_STOP = 10.0
LISTEN_EVERY = 0.25


class Ignored(Exception):
    """It was asked to stop and has not, so its program is ended."""


class Turn:
    def __init__(
        self, minutes: Minutes, settings: Settings, session: Session, offered: Mapping[str, Tool[Any]]
    ) -> None:
        self.minutes, self.settings, self.session, self.offered = minutes, settings, session, offered
        self.state, self.transcript = minutes.state, minutes.transcript
        self.speech = Speech(self.transcript)
        self.calls: defaultdict[str, Call] = defaultdict(Call)
        self.cancelled_at: float | None = None
        self._ending: Exception | None = None  # Raised once the agent has stopped and saved its session.
        self._listened_at, self._has_worked = 0.0, False

    def take(self, prompt: str, more: Sequence[Piece | str]) -> str:
        """Returns why it ended, as ACP names it."""
        self.bill = Bill(self.minutes, self.session.program.name, prompt)
        try:
            answer = self.session.prompt(prompt, self._receive, more)
        except (FusionError, Ignored) as error:
            if isinstance(error, ProviderRefused | ProviderTrouble) and not self._has_worked:
                self.bill.refund()
            if not self._ending and self.state.result is None:
                raise
            answer = {}
        finally:
            self.speech.end()
        self.bill.close(answer)
        self._acknowledge()
        if self._ending and self.state.result is None:
            raise self._ending
        return "cancelled" if self.cancelled_at else str(answer.get("stopReason"))

    @property
    def is_in_a_tool(self) -> bool:
        return not all(call.is_over for call in self.calls.values())

    def _receive(self, message: Message | None) -> None:
        if not message:
            self.speech.write()
        elif message.method == link.UPDATE:
            with suppress(ValidationError):  # The protocol grows, and what is new in it can be done without.
                self._follow(schema.SessionNotification.model_validate(message.params).update)
        elif message.method == link.PERMISSION:
            self._permit(message)
        elif message.method == link.TOOL_CALL:
            self._use(message)
        now = time.monotonic()
        if self.cancelled_at and now - self.cancelled_at > SECONDS_TO_STOP:
            raise Ignored
        if now - self._listened_at > LISTEN_EVERY:
            self._listen()

    def _listen(self) -> None:
        """A running tool is left to end first."""
        self._listened_at = time.monotonic()
        if (
            self.state.result is None
            and not self.is_in_a_tool
            and (self.minutes.unheard or circles.find(self.state.trail))
        ):
            self._stop()

    def _stop(self, ending: Exception | None = None) -> None:
        self._ending = self._ending or ending
        if not self.cancelled_at:
            self.cancelled_at = time.monotonic()
            self.session.cancel()

    def _follow(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self.speech.add(Said.TEXT, text)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self.speech.add(Said.THINKING, text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._follow_call(update)
            case schema.SessionUpdateTokenUsage():
                self._has_worked = True
                self.bill.add_tokens(update.usage)
                self._check_budgets()
            case schema.UsageUpdate():
                self.bill.note(update)
                self._check_budgets()

    def _follow_call(self, report: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        self.speech.end()
        self._acknowledge()
        call = self.calls[report.tool_call_id]
        if call.is_over:
            return
        shown = call.headline, call.body
        call.update(report)
        if call.is_one_of(self.offered) and not call.entry:  # It is shown and counted when it arrives.
            return
        if not call.entry:
            call.entry = self.transcript.add(Said.TOOL, call.body, call.headline)
            if self.state.result is not None:
                self._stop()
        elif (call.headline, call.body) != shown and not call.is_over:
            self.transcript.rewrite(call.entry, call.body, call.headline)
        if not call.is_over:
            self.minutes.attempt.report(call.headline)
            return
        self.transcript.add(Said.ERROR if call.status == "failed" else Said.RESULT, call.output)
        self._count(call.wish, call.body, call.output)
        del call.content[:]
        call.raw_input = call.raw_output = None

    def _permit(self, message: Message) -> None:
        try:
            request = schema.RequestPermissionRequest.model_validate(message.params)
        except ValidationError:
            return message.reply.set_exception(RequestError.invalid_params())
        call = replace(self.calls.get(request.tool_call.tool_call_id) or Call())
        is_ours = call.is_one_of(self.offered)
        call.update(request.tool_call)
        try:
            allowed = is_ours or call.is_one_of(self.offered) or permissions.decide(self.minutes, self.settings, call)
        except Hold as held:
            self._stop(held)
            allowed = False
        return message.reply.set_result(permissions.answer(request, None if self.cancelled_at else allowed))

    def _use(self, message: Message) -> None:
        self.speech.end()
        self._acknowledge()
        name, given = message.params[0], json.dumps(message.params[1])
        try:
            output = self._run(name, given)
        except BadInput as mistake:
            self.transcript.add(Said.ERROR, output := str(mistake))
            message.reply.set_exception(mistake)
        else:
            message.reply.set_result(output)
        self._count(name, given, output)

    def _run(self, name: str, given: str) -> str:
        self.minutes.check_unfinished()
        if self._ending:
            raise BadInput("Not run: this turn is over.")
        tool, arguments = tools.parse(self.offered, name, given)
        self.transcript.add(Said.TOOL, arguments.body(), action := tool.action(arguments))
        self.minutes.attempt.report(action)
        try:
            if tool is self.minutes.brief.finish:
                with self.minutes.storing():
                    return self.minutes.finish(arguments)
            output = tool.run(arguments)
        except NeedsReply as question:
            self._stop(None if self.minutes.unheard else question.meanwhile)
            return prompts.render("acp/asked")
        self.transcript.add(Said.RESULT, output)
        return output

    def _count(self, name: str, given: str, output: str) -> None:
        self.state.calls += 1
        self.state.trail = circles.extended(self.state.trail, circles.step(name, given, output))
        self.bill.estimate(given, output)
        self._check_budgets()
        try:
            self.minutes.check_turns(self.settings.max_turns)
        except OutOfTurns as spent:
            self._stop(spent)
        self._listen()

    def _check_budgets(self) -> None:
        try:
            self.bill.check()
        except (OverBudget, Postponed) as spent:
            self._stop(spent)

    def _acknowledge(self) -> None:
        """It has taken in the prompt, which need not be sent again."""
        self._has_worked = True
        if self.state.unsent:
            with self.minutes.storing():
                self.state.unsent = ""
