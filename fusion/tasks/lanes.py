"""Which model and how much thinking each kind of agent gets: the task's choice, the workflow's, or a setting."""

from collections.abc import Mapping
from dataclasses import replace

from fusion.harness import personas
from fusion.store import nodes
from fusion.store.settings import Settings
from fusion.tasks.models import Task
from fusion.text import camel

CONSULTING = "consulting"  # The lane of a job that talks to a model outside any task.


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


def agent(task: Task) -> str:
    """The persona that the workflow names for the node at its cursor."""
    return task.node.agent or task.graph.column_of(task.cursor).agent


def choices(task: Task) -> Mapping[str, str]:
    """Its own, over the model that the workflow names for the node at its cursor, over its assignee's."""
    for place in (task.node, task.graph.column_of(task.cursor)):
        persona = personas.find(task.project_id, place.agent) if place.agent else None
        if model := place.model or (persona.model if persona else ""):
            return {"model": model, **task.choices}
    if task.assignee_model and task.kind.agent != "reviewer":
        return {"model": task.assignee_model, **task.choices}
    chosen: Mapping[str, str] = task.choices
    return chosen


def next_lane(task: Task) -> str:
    """Of the agent that the node at its cursor is for, if it is for one."""
    lane = task.kind.agent
    return "conflict_fixer" if lane == "executor" and task.fixing_conflicts else lane


def need(task: Task) -> str:
    """Which model its job waits for, in a form that stays right when settings change: a lane, and the task's choice."""
    lane = next_lane(task)
    return f"{lane} {own(choices(task), lane, 'model')}" if lane else ""


def pin(task: Task) -> str:
    """Which nodes of a cluster may run its job. A plugin's kind of node needs one that has the plugin."""
    if task.committing:  # It has only to find out whether it has landed.
        return ""
    plugin, is_a_plugins, _ = task.node.kind.partition(".")
    return f"{task.pin} {nodes.plugin_label(plugin)}".strip() if is_a_plugins else task.pin


def settings_needed(settings: Settings, need: str) -> Settings:
    lane, _, model = need.partition(" ")
    return settings_for(settings, {"model": model}, lane)


def _with_stand_in(lane: str) -> tuple[str, ...]:
    return (lane, "executor") if lane == "conflict_fixer" else (lane,)
