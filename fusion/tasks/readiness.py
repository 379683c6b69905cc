"""What a new user still has to provide, and what Fusion would suggest."""

import math
import time
from dataclasses import dataclass

from fusion.harness import availability, fallback, providers
from fusion.harness.acp import programs
from fusion.harness.providers import Provider
from fusion.repo import suggestions
from fusion.repo.files import CommitFiles
from fusion.repo.git import GitError
from fusion.repo.repository import Repository
from fusion.store import nodes, settings
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.tasks import configuration


@dataclass(frozen=True)
class ModelChoice:
    provider: Provider
    name: str


def model_problem(chosen: Settings) -> str | None:
    """What is missing, if neither the model nor its fallback is set up."""
    if any(not availability.obstacle_on("", each.facts["reaches"], chosen, math.inf) for each in nodes.live()):
        return None
    choice = fallback.choose_agent(chosen, time.time())
    is_set_up = (
        choice.endpoint or choice.program or any(problem.until or problem.refused for problem in choice.problems)
    )
    return None if is_set_up else choice.problems[0].cause


def model_choice(chosen: Settings, provider_id: str | None) -> ModelChoice:
    """What the form starts with: the model in use, else a provider whose key is at hand."""
    current, _, name = chosen.model.partition(":")
    known = providers.every()
    with_key = (each for each in known.values() if providers.connection(each).key)
    provider = known.get(provider_id or current) or next(with_key, known["anthropic"])
    return ModelChoice(provider, name if provider.id == current else provider.example_model)


def use_model(model: str, *, url: str, key: str, project: Project | None) -> None:
    if not programs.is_agent(model):
        return configuration.connect(model, url=url, key=key, project=project)
    programs.find(model, settings.of(project))
    with transaction():
        if project:
            settings.save(project, {"model": None})
        return configuration.change_settings(None, {"model": model})


def try_model(model: str, *, url: str, key: str, project: Project | None = None) -> None:
    """Raises, with the provider's or the agent's own words, unless it answers."""
    if programs.is_agent(model):
        from fusion.harness.acp import greeting

        chosen = settings.of(project)
        return greeting.greet(programs.find(model, chosen), chosen)
    endpoint = providers.endpoint(model, url=url, key=key)
    from fusion.harness import client

    return client.greet(endpoint)


def suggested_commands(project: Project, chosen: Settings) -> suggestions.Commands:
    try:
        if members := Repository(project).members:
            own = {each.path: suggestions.suggest(CommitFiles(each.git, each.tip(each.target))) for each in members}
            return suggestions.for_folders(own)
        return suggestions.suggest(CommitFiles(Repository(project).git, f"refs/heads/{chosen.target_branch}"))
    except GitError:
        return suggestions.Commands()
