"""Whether a project's agents can call a model now. It must stay quick, and must not import pydantic-ai."""

import time

from fusion.harness import budgets, fallback
from fusion.store.settings import Settings


def obstacle(project_id: int, settings: Settings, now: float) -> str | None:
    """A sentence for the cards that have to wait, or None."""
    need = budgets.held_back(project_id, now)
    return budgets.shared_obstacle(project_id, settings, now, need) or _model_obstacle(settings, now)


def _model_obstacle(settings: Settings, now: float) -> str | None:
    choice = fallback.choose_agent(settings, now)
    if choice.endpoint or choice.program:
        return None
    if wait := choice.wait:
        return f"{wait.cause} Trying again at {time.strftime('%H:%M:%S', time.localtime(wait.until))}."
    if any(problem.refused for problem in choice.problems):
        return None  # A refusal needs a person, and only a job that runs can ask for one.
    return choice.problems[0].cause
