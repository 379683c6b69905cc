"""All that is stored of one conversation: its state, the model's history and the transcript, written together."""

from typing import Any

from pydantic_ai.messages import UserPromptPart

from fusion.engine.jobs import Attempt
from fusion.harness import prompts
from fusion.harness.brief import Brief
from fusion.harness.history import History
from fusion.harness.minutes import Minutes
from fusion.harness.transcript import Said
from fusion.text import clipped

REDUCTION = 4  # Each one leaves this many times less.
SHORTEST_PROMPT = 2_000


class Record(Minutes):
    def __init__(self, attempt: Attempt, brief: Brief[Any]) -> None:
        super().__init__(attempt, brief)
        self.history = History(self.state)

    def prompt(self, text: str) -> None:
        self.history.tell(UserPromptPart(text))
        self.transcript.add(Said.PROMPT, text)

    @property
    def instructions(self) -> str:
        return self._reduced(self.brief.instructions)

    def begin_request(self) -> None:
        """A reduced prompt is not carried over: the model may be a larger one by now."""
        goes_on = self.history.messages and not self.state.reductions
        prompt = self.brief.follow_up if goes_on else self.brief.opening()
        with self.storing():
            if not goes_on:
                self.history.start_anew()
            self.state.begin(self.brief.request)
            self.state.save()
            self.prompt(prompt)

    def start_anew(self, cause: str) -> None:
        prompt, source = self._reduced(self.brief.opening()), "the task and the work so far"
        if self.state.reductions:
            prompt, source = prompts.render("reduced", opening=prompt), "a reduced prompt, with parts left out"
        with self.storing():
            self.note(f"{cause}, so it starts anew from {source}.")
            self.history.start_anew()
            self.prompt(prompt)

    def can_be_reduced(self) -> bool:
        longest = max(len(self.brief.instructions), len(self.brief.opening()))
        return self._room(longest) > SHORTEST_PROMPT

    def _reduced(self, text: str) -> str:
        return clipped(text, self._room(len(text)))

    def _room(self, length: int) -> int:
        return max(int(length / REDUCTION**self.state.reductions), SHORTEST_PROMPT)
