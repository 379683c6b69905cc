"""The built-in agent: call the model, run its tools, repeat until it calls its finishing tool.

Every response and every tool result is committed before the next thing happens, so a conversation that is
cut off anywhere goes on from there.
"""

from typing import Any, Generic, Literal

from pydantic_ai.messages import ToolCallPart, ToolReturnPart, UserPromptPart

from fusion.engine.jobs import Attempt
from fusion.errors import BadInput
from fusion.harness import circles, client, prompts
from fusion.harness.brief import Brief, NeedsReply
from fusion.harness.caller import Caller
from fusion.harness.draft import Draft
from fusion.harness.failures import ContextFull, NoResult
from fusion.harness.overflow import Overflow
from fusion.harness.record import Record
from fusion.harness.tools import A, Arguments, Tool, parse
from fusion.harness.transcript import Said
from fusion.store.settings import Settings

MOST_MISSES = 3


class Agent(Generic[A]):
    def __init__(self, attempt: Attempt, settings: Settings, brief: Brief[A]) -> None:
        self.attempt, self.settings, self.brief = attempt, settings, brief
        self.tools: dict[str, Tool[Any]] = {tool.name: tool for tool in (*brief.tools, brief.finish)}
        self.record = record = Record(attempt, brief)
        self.state, self.history, self.transcript = record.state, record.history, record.transcript
        self.caller = Caller(record, settings, brief.exhibit)

    def run(self) -> A:
        self._resume()
        while self.state.result is None:
            self._check_budgets()
            self._listen()
            self._check_circles()
            try:
                self._respond()
            except ContextFull as full:
                Overflow(self.record, self.caller).relieve(full)
            for call in self.history.unanswered:
                self._use(call)
        return self.brief.finish.arguments.model_validate(self.state.result)

    def _resume(self) -> None:
        is_new_request = self.state.request != self.brief.request
        try:
            if self.state.id:
                self.history.load()
        except ValueError:
            self.record.start_anew("The saved conversation cannot be read")
        has_waited = bool(self.state.wish)  # So neither that call nor any after it has begun.
        for call in self.history.unanswered:
            tool = self.tools.get(call.tool_name)
            if is_new_request or (tool and tool.changes_things and not has_waited):
                self._answer(call, prompts.render("interrupted"), failed=True, counts=False)
            else:
                self._use(call)
        if is_new_request:
            self.record.begin_request()

    def _check_budgets(self) -> None:
        if self.state.misses >= MOST_MISSES:
            raise NoResult(f"The {self.brief.role} gave no valid {self.brief.finish.name} in {MOST_MISSES} tries.")
        self.record.check_turns(self.settings.max_turns)

    def _listen(self) -> None:
        for message in self.record.unheard:
            with self.record.storing():
                self.history.tell(UserPromptPart(self.record.hear(*message)))

    def _check_circles(self) -> None:
        if warning := self.record.circle_warning():
            with self.record.storing():
                self.record.prompt(warning)

    def _respond(self) -> None:
        draft, idle = Draft(self.transcript), self.brief.idle_tools()
        tools = [tool for name, tool in self.tools.items() if name not in idle]
        response = self.caller.ask(self.record.instructions, self.history.messages, tools, draft.show)
        client.check_ending(response)
        with self.record.storing():
            draft.show(response)
            self.state.calls, self.state.remedies = self.state.calls + 1, 0
            if response.tool_calls or response.text:  # Providers refuse an empty message in a later request.
                self.history.add(response)
            if self.brief.only_talks and response.text and not response.tool_calls:
                self.record.finish(self.brief.finish.arguments.model_validate({"summary": response.text}))
            elif not response.tool_calls:
                self.state.misses += 1
                self.record.prompt(prompts.render("unfinished", tool=self.brief.finish.name))

    def _use(self, call: ToolCallPart) -> None:
        self.attempt.stop.check()
        try:
            tool, arguments = self._parse(call)
            action = tool.action(arguments)
            with self.record.storing():
                if not self.state.call_shown:
                    self.transcript.add(Said.TOOL, arguments.body(), action)
                self.state.call_shown, self.state.wish = True, ""
                self.attempt.report(action)
            output = self.record.finish(arguments) if tool is self.brief.finish else tool.run(arguments)
        except BadInput as mistake:
            self._answer(call, str(mistake), failed=True)
        except NeedsReply as question:
            if not self.record.unheard:
                with self.record.storing():
                    self.state.wish = action
                raise question.meanwhile from None
            self._answer(call, question.instead)
        else:
            if tool.changes_things:  # First, so that whoever goes on from this answer has the files too.
                self.brief.after_change(action)
            self._answer(call, output)

    def _parse(self, call: ToolCallPart) -> tuple[Tool[Any], Arguments]:
        self.record.check_unfinished()
        try:
            if "INVALID_JSON" in call.args_as_dict():  # What the library makes of arguments that do not parse.
                raise BadInput("Not run: its arguments were cut off, or are not JSON. Send less in one call.")
            return parse(self.tools, call.tool_name, call.args_as_json_str())
        except BadInput:
            self.state.misses += call.tool_name == self.brief.finish.name
            raise

    def _answer(self, call: ToolCallPart, output: str, *, failed: bool = False, counts: bool = True) -> None:
        """`counts` is whether the output is the call's own, and so tells if the agent is going in circles."""
        outcome: Literal["failed", "success"] = "failed" if failed else "success"
        with self.record.storing():
            self.history.tell(ToolReturnPart(call.tool_name, output, call.tool_call_id, outcome=outcome))
            self.state.call_shown = False
            if counts:
                step = circles.step(call.tool_name, call.args_as_json_str(), output)
                self.state.trail = circles.extended(self.state.trail, step)
            if failed or self.state.result is None:
                self.transcript.add(Said.ERROR if failed else Said.RESULT, output)
