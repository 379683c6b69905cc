"""What to do when a request is too long for the model: the remedies, from the one that loses least."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pydantic_ai.messages import ModelMessage, ModelRequest

from fusion.harness import compaction, prompts, sizes
from fusion.harness.budgets import BYTES_A_TOKEN
from fusion.harness.caller import Caller
from fusion.harness.exhibits import Medium
from fusion.harness.failures import ContextFull
from fusion.harness.record import Record
from fusion.text import clipped

CAUSE = "The conversation outgrew the model's context"
LEAST_SAVING = 0.1  # With less, the next turn would overflow again.
LONGEST_SUMMARY = 8_000
MOST_FRESH_STARTS = 3
MOST_REDUCTIONS = 2


class Overflow:
    def __init__(self, record: Record, caller: Caller) -> None:
        self.record, self.caller, self.state = record, caller, record.state

    def relieve(self, full: ContextFull) -> None:
        """Apply the next remedy that helps. Each is tried once, until the model has answered again."""
        remedies: list[Callable[[], bool]] = [self._drop_output, self._summarise, self._start_anew]
        remedies += [partial(self.caller.viewer.show_less, full)] * len(Medium) + [self._reduce] * MOST_REDUCTIONS
        for remedy in remedies[self.state.remedies :]:
            helped = remedy()  # Counted afterwards, so that one which is postponed is not skipped.
            with self.record.storing():
                self.state.remedies += 1
            if helped:
                return
        advice = "Nothing more can be left out. Choose a model with a larger context, or split the task."
        raise ContextFull(f"{full} {advice}") from full

    def _drop_output(self) -> bool:
        return self._compact(compaction.without_old_output(self.record.history.messages), "old tool output was dropped")

    def _summarise(self) -> bool:
        messages = self.record.history.messages
        if not self._saves(compaction.with_summary(messages, "")):
            return False
        room = sizes.of_messages(messages) * BYTES_A_TOKEN // 2  # The whole is known not to fit.
        opening = clipped(sizes.words(messages[0].parts[0]), room // 4)
        turns = clipped(compaction.old_turns(messages), room - len(opening))
        request = ModelRequest.user_text_prompt(prompts.render("summariser_opening", opening=opening, turns=turns))
        try:
            summary = self._summariser().ask(prompts.render("summariser"), [request], []).text
        except ContextFull:
            return False
        if not summary:
            return False
        summary = clipped(summary, LONGEST_SUMMARY)
        return self._compact(compaction.with_summary(messages, summary), "a summary replaced its older turns", summary)

    def _summariser(self) -> Caller:
        """With a model of its own, the agent's is its fallback."""
        own = self.caller.settings
        chosen = replace(own, thinking=own.summariser_thinking or own.thinking)
        if own.summariser_model:
            chosen = replace(chosen, model=own.summariser_model, fallback_model=own.model)
        return Caller(self.record, chosen)

    def _compact(self, shorter: list[ModelMessage], how: str, detail: str = "") -> bool:
        if not self._saves(shorter):
            return False
        with self.record.storing():
            self.record.history.replace(shorter)
            self.record.note(f"{CAUSE}, so it was compacted: {how}.\n\n{detail}".strip())
        return True

    def _saves(self, shorter: list[ModelMessage]) -> bool:
        return sizes.of_messages(shorter) <= sizes.of_messages(self.record.history.messages) * (1 - LEAST_SAVING)

    def _start_anew(self) -> bool:
        if len(self.record.history.messages) == 1 or self.state.fresh_starts >= MOST_FRESH_STARTS:
            return False
        self.state.fresh_starts += 1
        self.record.start_anew(CAUSE)
        return True

    def _reduce(self) -> bool:
        if self.state.reductions >= MOST_REDUCTIONS or not self.record.can_be_reduced():
            return False
        self.state.reductions += 1
        self.record.start_anew(CAUSE)
        return True
