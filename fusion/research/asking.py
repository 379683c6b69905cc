"""The model's two parts in a run. Both are sealed: it has no tool but the one that it finishes with."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from fusion.harness import prompts
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import agents
from fusion.pipeline.consulting import Consulting
from fusion.research import passages, sources
from fusion.research.models import ResearchRun
from fusion.research.schemas import ClaimedResults, Line

MOST_QUERIES = 4
MOST_WORDS = 40  # Brave takes 50.
ROOM = 90_000  # Characters of sources in one prompt.
ROOM_FOR_ONE = 30_000

Search = Annotated[Line, AfterValidator(lambda query: " ".join(query.split()[:MOST_WORDS]))]


class SubmitQueries(Arguments):
    """Hand in the search queries."""

    queries: list[Search] = Field(min_length=1, max_length=MOST_QUERIES)


class SubmitReport(Arguments, ClaimedResults):
    """Hand in the report."""

    queries: list[Search] = Field(default_factory=list, max_length=MOST_QUERIES, description="For what is missing")


def plan(work: Consulting, run: ResearchRun) -> list[str]:
    """It sees the question alone, so its queries can give away nothing else."""
    finish = Tool("submit_queries", SubmitQueries, agents.accept)
    return work.ask(
        "research planner", lambda: f"<question>\n{run.query}\n</question>", finish=finish, sealed=True
    ).queries


def report(work: Consulting, run: ResearchRun, *, is_last: bool) -> SubmitReport:
    def opening() -> str:
        wanted, room = passages.terms([*run.searches, run.query]), ROOM
        found, shown = sorted(sources.fetched(run), key=lambda each: each.size), {}
        for place, source in enumerate(found):  # What a short one leaves of its share goes to the longer ones.
            text = passages.best(source.text, wanted, min(max(room // (len(found) - place), 1200), ROOM_FOR_ONE))
            shown[source.number] = re.sub("<(?=/?source)", "< ", f"{source.title}\n{source.url}\n\n{text}", flags=re.I)
            room -= len(text)
        return prompts.render("researcher_opening", run=run, sources=sorted(shown.items()), is_last=is_last)

    finish = Tool("submit_report", SubmitReport, agents.accept)
    return work.ask("researcher", opening, finish=finish, key=str(run.round), sealed=True)
