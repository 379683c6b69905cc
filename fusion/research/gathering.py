"""Asking a run's providers, all at once, and choosing among what they find."""

from dataclasses import dataclass, field
from functools import partial

from fusion.errors import FusionError
from fusion.pipeline.consulting import Consulting
from fusion.research import providers, sources, together
from fusion.research.models import ResearchRun
from fusion.research.providers.provider import Hit, Inquiry, Provider, in_turn
from fusion.research.schemas import LONGEST_URL

SEARCH_SECONDS = 90


@dataclass
class Harvest:
    hits: list[tuple[Provider, Hit]] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)


def search(work: Consulting, run: ResearchRun) -> Harvest:
    known, harvest, settings = sources.of(run), Harvest(), work.settings
    room = settings.research_max_sources - len(known)
    if run.round < settings.research_rounds:
        room -= room // 4  # Left for what the model finds missing.
    if room <= 0:
        return harvest
    offered = providers.EVERY.of(work.project.id)
    asked = [offered[name] for name in run.providers if name in offered]
    harvest.troubles += [f"The provider {name} is gone." for name in run.providers if name not in offered]
    # After the first round the queries are those of a model that has read the sources.
    if run.round > 1 and any(each.private for each in known):
        if not all(each.private for each in asked):
            harvest.troubles.append("These queries stay on this machine: their writer has read private sources.")
        asked = [each for each in asked if each.private]

    inquiry = Inquiry(run.query, run.searches, settings.research_max_sources, work.files, harvest.troubles.append)
    calls = {each: partial(each.search, inquiry) for each in asked}
    found: dict[Provider, list[tuple[Provider, Hit]]] = {each: [] for each in asked}
    for provider, outcome in together.as_they_end(calls, work.attempt.stop, SEARCH_SECONDS):
        if isinstance(outcome, FusionError):
            harvest.troubles.append(f"The provider {provider.name} failed. {outcome}")
        else:
            found[provider] = [(provider, hit) for hit in outcome if len(hit.url) <= LONGEST_URL]

    seen = {_same(each.url) for each in known}
    for provider, hit in in_turn(found.values()):
        if _same(hit.url) not in seen and len(harvest.hits) < room:
            seen.add(_same(hit.url))
            harvest.hits.append((provider, hit))
    return harvest


def _same(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
