"""Whether a project's agents can call a model now. It must stay quick, and must not import pydantic-ai."""

import time
from collections.abc import Collection

from fusion.harness import backoff, budgets, fallback
from fusion.harness.acp import programs
from fusion.store.settings import Settings


def obstacle(project_id: int, settings: Settings, now: float) -> str | None:
    """A sentence for the cards that have to wait, or None."""
    return budget_obstacle(project_id, settings, now) or _model_obstacle(settings, now)


def budget_obstacle(project_id: int, settings: Settings, now: float) -> str | None:
    return budgets.shared_obstacle(project_id, settings, now, budgets.held_back(project_id, now))


def obstacle_on(node: str, reaches: Collection[str], settings: Settings, now: float) -> str | None:
    """For a node of a cluster, by the providers and agents that it says it can reach."""
    if not settings.model:
        return _model_obstacle(settings, now)
    models = filter(None, (settings.model, settings.fallback_model))
    wanted = [each if programs.is_agent(each) else each.partition(":")[0] for each in models]
    waits = [backoff.current(each, now) for each in wanted if each in reaches]
    if not waits:
        mend = "Install it there." if programs.is_agent(wanted[0]) else "Give it a key, or share one in Settings."
        return f"{node} cannot use {settings.model}. {mend}"
    soonest = min(filter(None, waits), key=lambda wait: wait.until) if all(waits) else None
    return _waiting(soonest.cause, soonest.until) if soonest else None


def _waiting(cause: str, until: float | None) -> str:
    return f"{cause} Trying again at {time.strftime('%H:%M:%S', time.localtime(until))}."


def _model_obstacle(settings: Settings, now: float) -> str | None:
    choice = fallback.choose_agent(settings, now)
    if choice.endpoint or choice.program:
        return None
    if wait := choice.wait:
        return _waiting(wait.cause, wait.until)
    if any(problem.refused for problem in choice.problems):
        return None  # A refusal needs a person, and only a job that runs can ask for one.
    return choice.problems[0].cause
