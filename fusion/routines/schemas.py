"""What the verbs accept, from any door."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PlainValidator

from fusion.cron import proper_zone
from fusion.errors import BadInput
from fusion.inputs import Input, Words
from fusion.routines import steps
from fusion.routines.command_step import CommandStep
from fusion.routines.models import MissedRuns, Overlap
from fusion.routines.prompt_step import PromptStep
from fusion.routines.steps import Step
from fusion.routines.task_step import TaskStep
from fusion.text import one_line

MOST_STEPS = 20


def _is_a_step(given: Any) -> Step:
    """Looked up each time, since a plugin may add a kind after the schema has been built."""
    try:
        kind = steps.kind_of(given.get("type", "") if isinstance(given, dict) else given)
    except BadInput as error:
        raise ValueError(str(error)) from None
    step: Step = kind.schema.model_validate(given)
    return step


class CronTrigger(Input):
    """Without a `timezone`, such as Europe/Paris, it is the server's."""

    type: Literal["cron"]
    cron: Annotated[Words, Field(max_length=200), AfterValidator(lambda text: " ".join(text.split()))]
    timezone: Annotated[str, Field(max_length=100), AfterValidator(proper_zone)] = ""


class WebhookTrigger(Input):
    """Without a `secret` it keeps the one that it has, or Fusion makes one."""

    type: Literal["webhook"]
    secret: Annotated[Words, Field(max_length=1000)] | None = None


class ManualTrigger(Input):
    type: Literal["manual"]


AnyTrigger = Annotated[CronTrigger | WebhookTrigger | ManualTrigger, Field(discriminator="type")]
AnyStep = Annotated[Step, PlainValidator(_is_a_step, json_schema_input_type=CommandStep | PromptStep | TaskStep)]
Steps = Annotated[list[AnyStep], Field(min_length=1, max_length=MOST_STEPS, fail_fast=True)]
Name = Annotated[Words, Field(max_length=100), AfterValidator(one_line), Field(min_length=1)]


class NewRoutine(Input):
    """`overlap` is `queue` for a webhook, so that no delivery is lost, and otherwise `skip`."""

    name: Name
    trigger: AnyTrigger
    steps: Steps
    overlap: Overlap | None = None
    missed_runs: MissedRuns = MissedRuns.SKIP
    enabled: bool = True
    trusted: bool = False


class RoutineChanges(Input):
    name: Name | None = None
    trigger: AnyTrigger | None = None
    steps: Steps | None = None
    overlap: Overlap | None = None
    missed_runs: MissedRuns | None = None
    enabled: bool | None = None
    trusted: bool | None = None


class ManualRun(Input):
    """`payload` is treated as the body of a webhook would be."""

    payload: str = ""
