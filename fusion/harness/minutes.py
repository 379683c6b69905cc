"""What is stored of a conversation with any kind of agent, and the rules that follow from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fusion.engine.jobs import Attempt
from fusion.errors import BadInput
from fusion.harness import circles, prompts
from fusion.harness.brief import Brief
from fusion.harness.conversations import Conversation
from fusion.harness.failures import GoingInCircles, OutOfTurns
from fusion.harness.transcript import Said, Transcript
from fusion.text import counted


class Minutes:
    def __init__(self, attempt: Attempt, brief: Brief[Any]) -> None:
        self.attempt, self.brief = attempt, brief
        self.transcript = Transcript(attempt, brief.role)
        named = {"subject": attempt.job.subject, "key": brief.key}
        self.state: Conversation = Conversation.get_or_none(**named) or Conversation(**named)

    @contextmanager
    def storing(self) -> Iterator[None]:
        with self.attempt.transaction():
            yield
            self.state.save()

    def note(self, text: str) -> None:
        self.transcript.add(Said.NOTE, text)

    @property
    def unheard(self) -> list[tuple[int, str]]:
        return self.brief.inbox(self.state.heard)

    def hear(self, number: int, text: str) -> str:
        """A person's message, as the agent is to be told it. Callers are `storing`."""
        self.state.heard, self.state.trail = number, []  # A person may well ask for the same again.
        self.transcript.add(Said.USER, text)
        return prompts.render("steering", text=text)

    def check_turns(self, most: int) -> None:
        if self.state.calls >= most:
            raise OutOfTurns(f"The {self.brief.role} used all {most} of its turns (maxTurns).")

    def circle_warning(self) -> str | None:
        """What to tell an agent that repeats itself. It is told once, so store the state with the telling."""
        if not (circle := circles.find(self.state.trail)):
            return None
        calls = "one call" if len(circle) == 1 else f"the same {counted(len(circle), 'call')}"
        if set(circle) & set(self.state.warned_of):
            raise GoingInCircles(
                f"The {self.brief.role} is going in circles: it kept repeating {calls} with the same results, even "
                "after a warning. Try again, with a message that says what to do instead."
            )
        self.state.trail, self.state.warned_of = [], [*self.state.warned_of, *circle]
        return prompts.render("circling", calls=calls, rounds=circles.ROUNDS)

    def finish(self, arguments: Any) -> str:
        if self.unheard:
            raise BadInput(prompts.render("unread"))
        output = self.brief.finish.run(arguments)
        self.state.result = arguments.model_dump(mode="json")
        return output

    def check_unfinished(self) -> None:
        if self.state.result is not None:
            raise BadInput(f"Not run: {self.brief.finish.name} came before it.")
