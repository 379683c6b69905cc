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
    # No person has read the payload, and any earlier step may have repeated it. So there is no tool to misuse.
    sealed = work.run.is_untrusted

    def opening() -> str:
        files = "" if sealed else place.overview()
        return prompts.render("routine_opening", step=step, evidence=evidence.of(work), sealed=sealed, files=files)

    finish = Tool("submit_result", SubmitResult, agents.accept)
    answer = place.ask("routine", opening, finish=finish, key="sealed" * sealed, sealed=sealed)
    return Result(answer.output, "" if answer.succeeded else "The model reported a failure.")


register(StepKind("prompt", "Ask a model", PromptStep, run, consults=True))
