"""An ACP agent takes a brief: start its program, open or resume its session, and prompt it until there is a result.

The agent keeps the history. Fusion keeps the session's id, and each prompt until the agent has acted on it.
"""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic

from fusion.engine.jobs import Attempt
from fusion.errors import BadInput, FusionError
from fusion.harness import backoff, prompts
from fusion.harness.acp import confinement, tool_server, troubles
from fusion.harness.acp.confinement import Workplace
from fusion.harness.acp.link import Inbox
from fusion.harness.acp.programs import Program
from fusion.harness.acp.session import Session
from fusion.harness.acp.turn import Ignored, Turn
from fusion.harness.brief import Brief
from fusion.harness.exhibits import Showcase, ShownTooMuch
from fusion.harness.failures import NoResult, ProviderTrouble
from fusion.harness.minutes import Minutes
from fusion.harness.tools import A, Tool
from fusion.harness.transcript import Said
from fusion.sandbox.shell import Shell
from fusion.store.settings import Settings
from fusion.text import clipped

MOST_MISSES = 2
MOST_SILENCES = 3
LONGEST_SUMMARY = 4_000
HAS_ITS_OWN = ("bash", "read", "write", "edit", "search", "list_files", "request_network", "delegate")


class AcpAgent(Generic[A]):
    def __init__(self, attempt: Attempt, settings: Settings, brief: Brief[A], program: Program) -> None:
        self.settings, self.brief, self.program = settings, brief, program
        self.minutes = Minutes(attempt, brief)
        self.state, self.showcase = self.minutes.state, Showcase(self.minutes, brief.exhibit)
        offered = [
            replace(tool, name=program.tool_names.get(tool.name, tool.name))
            for tool in brief.tools
            if tool.name not in HAS_ITS_OWN
        ]
        self.tools: dict[str, Tool[Any]] = {tool.name: tool for tool in (*offered, brief.finish)}
        self.turn: Turn | None = None

    def run(self, workplace: Workplace) -> A:
        """Raises ProviderTrouble once the agent has been paused for it."""
        if self.state.request != self.brief.request:
            with self.minutes.storing():
                self.state.begin(self.brief.request)
                if self.state.session:
                    self._tell(self.brief.follow_up)
        try:
            while self.state.result is None:
                with workplace() as shell, suppress(Ignored, ShownTooMuch):
                    self._converse(shell)
        except ProviderTrouble as trouble:
            self._back_off(trouble)
            raise
        return self.brief.finish.arguments.model_validate(self.state.result)

    def _converse(self, shell: Shell) -> None:
        self.minutes.attempt.report(f"Starting {self.program.title}")
        session = Session(self.program, shell, Inbox(), self._patience)
        try:
            with tool_server.serving(list(self.tools.values()), session.inbox) as server, session.running():
                self._open(session, server)
                self.minutes.note(confinement.billing(self.program, session.account))
                while self.state.result is None and self.state.misses < MOST_MISSES:
                    self._take_turn(session)
        finally:
            self.turn = None
            # Never while it runs: it could swap a folder for a link, and git reads from outside the sandbox.
            if not shell.stop.requested:
                self.brief.after_change("Work in progress")
        if self.state.result is None:
            ending = f" {troubles.last_words(session.finished)}" if session.finished else "."
            raise NoResult(
                f"The {self.brief.role} gave no valid {self.brief.finish.name}, even when asked again{ending}"
            )

    def _open(self, session: Session, server: dict[str, Any]) -> None:
        if not session.takes_tools and not self.brief.may_just_stop:
            raise FusionError(
                f"{self.program.title} cannot use MCP over HTTP, so it cannot call {self.brief.finish.name}. "
                f"Choose another model for the {self.brief.role}."
            )
        if self.state.session:
            try:
                session.resume(self.state.session, [server])
            except troubles.Rejected as cause:
                self.minutes.note(f"{cause} It cannot resume, so it starts anew from the task and the work so far.")
            else:
                return self._pick_up()
        session.begin([server])
        names = list(self.tools) if session.takes_tools else []
        opening = prompts.render("acp/opening", brief=self.brief, opening=self.brief.opening(), tools=names)
        with self.minutes.storing():
            self.state.begin_session(session.id)
            return self._tell(opening)

    def _pick_up(self) -> None:
        with self.minutes.storing():
            if wish := self.state.wish:
                allowed = wish in self.brief.allowed or self.settings.acp_permissions == "allow"
                self._tell(prompts.render("acp/permission", wish=wish, allowed=allowed))
            elif not self.state.unsent and not self.minutes.unheard:
                self._tell(prompts.render("acp/resumed"))
            self.state.wish = ""

    def _take_turn(self, session: Session) -> None:
        self.minutes.check_turns(self.settings.max_turns)
        with self.minutes.storing():
            for message in self.minutes.unheard:
                self._queue(self.minutes.hear(*message))
            if warning := self.minutes.circle_warning():
                self._tell(warning)
            self.state.calls += 1
        self.turn = turn = Turn(self.minutes, self.settings, session, self.tools)
        prompt = self.state.unsent or prompts.render("acp/resumed")
        try:
            reason = turn.take(prompt, self.showcase.choose([prompt], self.program.title, session.takes)[0])
        except troubles.Rejected as refusal:
            if not self.showcase.show_less(self.program.title, str(refusal)):
                raise
            with self.minutes.storing():
                self.state.begin_session("")  # This one's history may now hold what its model refuses.
            raise ShownTooMuch from refusal
        with self.minutes.storing():
            self.state.outages = 0
            backoff.forgive(self.program.name, time.time())
            if self.state.result is None and not turn.cancelled_at and not self.minutes.unheard:
                self._stopped_by_itself(reason, turn.speech.last_words)

    def _stopped_by_itself(self, reason: str, last_words: str) -> None:
        reminder = prompts.render("unfinished", tool=self.brief.finish.name)
        if reason != "end_turn":
            self.minutes.note(f"{self.program.title} broke off its turn: {reason}.")
        elif self.brief.may_just_stop:
            summary = clipped(last_words.strip(), LONGEST_SUMMARY) or f"{self.program.title} gave no summary."
            try:
                self.minutes.finish(self.brief.finish.arguments.model_validate({"summary": summary}))
                return
            except BadInput as mistake:
                reminder = str(mistake)
        self.state.misses += 1
        if self.state.misses < MOST_MISSES:
            self._tell(reminder)

    def _tell(self, text: str) -> None:
        self.minutes.transcript.add(Said.PROMPT, text)
        self._queue(text)

    def _queue(self, text: str) -> None:
        self.state.unsent = f"{self.state.unsent}\n\n{text}".strip()

    def _patience(self) -> float:
        """A command may well print nothing until it ends."""
        is_in_a_tool = self.turn and self.turn.is_in_a_tool
        return max(self.settings.silence_timeout, self.settings.command_timeout if is_in_a_tool else 0)

    def _back_off(self, trouble: ProviderTrouble) -> None:
        with self.minutes.storing():
            self.state.outages += not trouble.busy
            self.minutes.note(str(trouble))
            backoff.strike(self.program.name, str(trouble), trouble.retry_after, time.time())
        if self.state.outages >= MOST_SILENCES:
            raise FusionError(f"{trouble} That was try {self.state.outages}, the last.") from trouble
