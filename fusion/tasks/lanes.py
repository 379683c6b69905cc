"""Which model, and how much thinking, each kind of agent gets: the task's choice, else the project's, else global."""

from collections.abc import Mapping
from dataclasses import replace

from fusion.store.settings import Settings
from fusion.tasks.models import Task
from fusion.text import camel
from fusion.workflow.kinds import KINDS


def settings_for(settings: Settings, choices: Mapping[str, str], lane: str) -> Settings:
    """With `model` and `thinking` those of this lane, and the summariser's resolved beside them."""
    return replace(
        settings,
        model=chosen(settings, choices, lane, "model"),
        thinking=chosen(settings, choices, lane, "thinking"),  # type: ignore[arg-type]
        summariser_model=own(choices, "summariser", "model") or settings.summariser_model,
        summariser_thinking=own(choices, "summariser", "thinking") or settings.summariser_thinking,  # type: ignore[arg-type]
    )


def chosen(settings: Settings, choices: Mapping[str, str], lane: str, aspect: str) -> str:
    shared = (getattr(settings, f"{each}_{aspect}") for each in _with_stand_in(lane))
    return own(choices, lane, aspect) or next(filter(None, shared), "") or str(getattr(settings, aspect))


def own(choices: Mapping[str, str], lane: str, aspect: str) -> str:
    keys = (*(camel(f"{each}_{aspect}") for each in _with_stand_in(lane)), aspect)
    return next((choices[key] for key in keys if choices.get(key)), "")


def next_lane(task: Task) -> str:
    """Of the agent that the node at its cursor is for, if it is for one."""
    lane = "" if task.outcome else KINDS[task.node.kind].agent
    return "conflict_fixer" if lane == "executor" and task.fixing_conflicts else lane


def need(task: Task) -> str:
    """Which model its job waits for, in a form that stays right when settings change: a lane, and the task's choice."""
    lane = next_lane(task)
    return f"{lane} {own(task.choices, lane, 'model')}" if lane else ""


def settings_needed(settings: Settings, need: str) -> Settings:
    lane, _, model = need.partition(" ")
    return settings_for(settings, {"model": model}, lane)


def _with_stand_in(lane: str) -> tuple[str, ...]:
    return (lane, "executor") if lane == "conflict_fixer" else (lane,)
