"""The built-in agent: call the model, run its tools, repeat until it calls its finishing tool.

Every response and every tool result is committed before the next thing happens, so a conversation that is
cut off anywhere goes on from there.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, Literal

from pydantic import ValidationError
from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturnPart, UserPromptPart

from fusion.engine.jobs import Attempt
from fusion.errors import BadInput, FusionError
from fusion.harness import backoff, client, prompts, providers
from fusion.harness.brief import Brief, NeedsReply
from fusion.harness.conversations import Conversation
from fusion.harness.failures import ContextFull, NoResult, OutOfTurns, Postponed, ProviderTrouble
from fusion.harness.history import History
from fusion.harness.tools import A, Arguments, Tool
from fusion.harness.transcript import ModelCall, Said, Transcript
from fusion.inputs import explain
from fusion.store.database import transaction
from fusion.store.settings import Settings
from fusion.text import one_line

MOST_MISSES = 3
MOST_OUTAGES = 12


class Agent(Generic[A]):
    def __init__(self, attempt: Attempt, settings: Settings, brief: Brief[A]) -> None:
        self.attempt, self.settings, self.brief = attempt, settings, brief
        self.endpoint = providers.endpoint(settings.model)
        self.transcript = Transcript(attempt, brief.role)
        self.tools: dict[str, Tool[Any]] = {tool.name: tool for tool in (*brief.tools, brief.finish)}
        named = {"subject": attempt.job.subject, "key": brief.key}
        self.state = Conversation.get_or_none(**named) or Conversation(**named)
        self.history = History(self.state)

    def run(self) -> A:
        self._resume()
        while self.state.result is None:
            self._check_budgets()
            self._listen()
            try:
                self._respond()
            except ContextFull:
                if len(self.history.messages) == 1:
                    raise
                self._start_anew("The conversation outgrew the model's context")
            for call in self.history.unanswered:
                self._use(call)
        return self.brief.finish.arguments.model_validate(self.state.result)

    def _resume(self) -> None:
        is_new_request = self.state.request != self.brief.request
        try:
            if self.state.id:
                self.history.load()
        except ValueError:
            self._start_anew("The saved conversation cannot be read")
        for call in self.history.unanswered:
            tool = self.tools.get(call.tool_name)
            if is_new_request or (tool and tool.changes_things):
                self._answer(call, prompts.render("interrupted"), failed=True)
            else:
                self._use(call)
        if is_new_request:
            prompt = self.brief.follow_up if self.history.messages else self.brief.opening()
            self.state.request, self.state.result = self.brief.request, None
            self.state.calls = self.state.misses = self.state.outages = 0
            with self._storing():
                self.state.save()
                self._prompt(prompt)

    def _start_anew(self, cause: str) -> None:
        prompt = self.brief.opening()
        with self._storing():
            self.transcript.add(Said.NOTE, f"{cause}, so it starts anew from the task and the work so far.")
            self.history.start_anew()
            self._prompt(prompt)

    def _check_budgets(self) -> None:
        if self.state.misses >= MOST_MISSES:
            raise NoResult(f"The {self.brief.role} gave no valid {self.brief.finish.name} in {MOST_MISSES} tries.")
        if self.state.calls >= self.settings.max_turns:
            raise OutOfTurns(f"The {self.brief.role} used all {self.settings.max_turns} of its turns (maxTurns).")

    def _listen(self) -> None:
        for number, text in self.brief.inbox(self.state.heard):
            with self._storing():
                self.state.heard = number
                self.history.tell(UserPromptPart(prompts.render("steering", text=text)))
                self.transcript.add(Said.USER, text)

    def _respond(self) -> None:
        if wait := backoff.current(self.endpoint.provider.id, time.time()):
            raise Postponed(wait.until)
        draft = _Draft(self.transcript)
        brief, tools = self.brief, list(self.tools.values())
        try:
            response = client.ask(
                self.endpoint, brief.instructions, self.history.messages, tools, self.attempt.stop, draft.show
            )
        except ProviderTrouble as trouble:
            raise self._postponed(trouble) from trouble
        self._record_cost(response)
        with self._storing():
            draft.show(response)
            self.state.calls, self.state.outages = self.state.calls + 1, 0
            if response.tool_calls or response.text:  # Providers refuse an empty message in a later request.
                self.history.add(response)
            if not response.tool_calls:
                self.state.misses += 1
                self._prompt(prompts.render("unfinished", tool=brief.finish.name))

    def _postponed(self, trouble: ProviderTrouble) -> Exception:
        with self._storing():
            self.state.outages += not trouble.busy
            self.transcript.add(Said.NOTE, str(trouble))
            until = backoff.strike(self.endpoint.provider.id, str(trouble), trouble.retry_after, time.time())
        if self.state.outages >= MOST_OUTAGES:
            return FusionError(f"{trouble} That was try {self.state.outages}, the last.")
        return Postponed(until)

    def _record_cost(self, response: ModelResponse) -> None:
        """Even for an attempt that has been cancelled: the money is spent."""
        job, used, cost = self.attempt.job, response.usage, client.price(response)
        with transaction():
            backoff.forgive(self.endpoint.provider.id, time.time())
            ModelCall.insert(
                project_id=job.project_id,
                subject=job.subject,
                role=self.brief.role,
                model=self.endpoint.name,
                input_tokens=used.input_tokens,
                output_tokens=used.output_tokens,
                cache_read_tokens=used.cache_read_tokens,
                cache_write_tokens=used.cache_write_tokens,
                cost=cost,
            ).execute()

    def _use(self, call: ToolCallPart) -> None:
        self.attempt.stop.check()
        try:
            tool, arguments = self._parse(call)
            action = one_line(f"{tool.name} {arguments.headline()}", 200)
            with self.attempt.transaction():
                self.transcript.add(Said.TOOL, arguments.body(), action)
                self.attempt.report(action)
            output = self._finish(arguments) if tool is self.brief.finish else tool.run(arguments)
        except BadInput as mistake:
            self._answer(call, str(mistake), failed=True)
        except NeedsReply as question:
            if not self.brief.inbox(self.state.heard):
                raise question.meanwhile from None
            self._answer(call, question.instead)
        else:
            self._answer(call, output)
            if tool.changes_things:
                self.brief.after_change(action)

    def _parse(self, call: ToolCallPart) -> tuple[Tool[Any], Arguments]:
        tool = self.tools.get(call.tool_name)
        if self.state.result is not None:
            raise BadInput(f"Not run: {self.brief.finish.name} came before it.")
        try:
            if not tool:
                raise BadInput(f"There is no tool {call.tool_name}. There are: {', '.join(self.tools)}.")
            return tool, tool.arguments.model_validate_json(call.args_as_json_str())
        except ValidationError as error:
            self.state.misses += tool is self.brief.finish
            raise BadInput(f"{call.tool_name} was called wrongly. {explain(error)}") from None

    def _finish(self, arguments: Any) -> str:
        if self.brief.inbox(self.state.heard):
            raise BadInput(prompts.render("unread"))
        output = self.brief.finish.run(arguments)
        self.state.result = arguments.model_dump(mode="json")
        return output

    def _answer(self, call: ToolCallPart, output: str, *, failed: bool = False) -> None:
        outcome: Literal["failed", "success"] = "failed" if failed else "success"
        with self._storing():
            self.history.tell(ToolReturnPart(call.tool_name, output, call.tool_call_id, outcome=outcome))
            if failed or self.state.result is None:
                self.transcript.add(Said.ERROR if failed else Said.RESULT, output)

    def _prompt(self, text: str) -> None:
        self.history.tell(UserPromptPart(text))
        self.transcript.add(Said.PROMPT, text)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        with self.attempt.transaction():
            yield
            self.state.save()


class _Draft:
    """One response's words, written to the transcript as they grow."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.shown: dict[Said, tuple[int, str]] = {}

    def show(self, response: ModelResponse) -> None:
        for kind, text in ((Said.THINKING, response.thinking), (Said.TEXT, response.text)):
            if not text:
                continue
            entry, before = self.shown.get(kind) or (self.transcript.add(kind, text), text)
            if text != before:
                self.transcript.rewrite(entry, text)
            self.shown[kind] = entry, text
