"""A question to a model, which reads the target's tip and the output of the earlier steps."""

from typing import Literal

from pydantic import Field

from fusion.harness import prompts
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents
from fusion.pipeline.consulting import Consulting
from fusion.routines import evidence
from fusion.routines.steps import Result, Step, StepKind, Work, register


class PromptStep(Step):
    type: Literal["prompt"]
    prompt: Words = Field(max_length=50_000, title="Prompt")


class SubmitResult(Arguments):
    """Hand in the result of this step."""

    output: Words = Field(description="Your answer, in Markdown")
    succeeded: bool = Field(
        True, description="False if you could not do it, or if what you were to check does not hold"
    )


def run(step: PromptStep, work: Work) -> Result:
    place = work.place
    assert isinstance(place, Consulting)

    def opening() -> str:
        """The payload is from outside, and no person looks at it before this model does."""
        withheld = bool(work.run.payload) and not work.run.routine.trusted
        found = evidence.of(work, with_payload=not withheld)
        return prompts.render("routine_opening", step=step, evidence=found, withheld=withheld, files=place.overview())

    answer = place.ask("routine", opening, finish=Tool("submit_result", SubmitResult, agents.accept))
    return Result(answer.output, "" if answer.succeeded else "The model reported a failure.")


register(StepKind("prompt", "Ask a model", PromptStep, run, consults=True))
