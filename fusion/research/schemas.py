"""What the verbs accept, from any door."""

from typing import Annotated

from pydantic import AfterValidator, Field

from fusion.inputs import Input, Query, Words
from fusion.research import providers, quotes
from fusion.research.models import ExportFormat, RunStatus
from fusion.tasks.models import Priority
from fusion.tasks.schemas import Title
from fusion.text import one_line

LONGEST_TEXT = 200_000
LONGEST_URL = 2_000
MOST_FINDINGS = 20


def _has_words_to_see(text: str) -> str:
    if not (cleaned := quotes.clean(text)):
        raise ValueError("must not be empty")
    return cleaned


Plain = AfterValidator(_has_words_to_see)
Line = Annotated[str, Field(max_length=2000), Plain, AfterValidator(lambda text: one_line(text, 200))]
Question = Annotated[str, Field(max_length=4000), Plain]
Tags = Annotated[list[Line], Field(max_length=20)]
Id = Annotated[int, Field(ge=1, le=2**31)]
SourceText = Annotated[Words, Field(max_length=LONGEST_TEXT)]


class NewResearch(Input):
    query: Question
    providers: list[str] = Field(list(providers.USUAL), min_length=1, max_length=20)
    tags: Tags = Field(default_factory=list)


class ResearchChanges(Input):
    """The question can change only until the run has begun."""

    query: Question | None = None
    tags: Tags | None = None


class ResearchFilter(Query):
    status: RunStatus | None = None
    q: str = Field(default="", max_length=200, description="Words in the question, the summary or the tags")


class ResearchStatusChange(Input):
    status: RunStatus
    reason: str = Field("", max_length=2000)


class ResearchNote(Input):
    message: Question


class NewResearchSource(Input):
    """With no text, the run fetches the address."""

    url: str = Field("", max_length=LONGEST_URL)
    title: Title = ""
    text: SourceText | None = None


class ResearchSourceChanges(Input):
    title: Title | None = None
    text: SourceText | None = None


class ClaimedQuote(Input):
    source_id: Id
    quote: Annotated[str, Field(max_length=2000), Plain]


class ClaimedFinding(Input):
    heading: Line
    content: Question
    citations: list[ClaimedQuote] = Field(default_factory=list, max_length=6)


class ClaimedResults(Input):
    summary: Question
    findings: list[ClaimedFinding] = Field(default_factory=list, max_length=MOST_FINDINGS)


class ResearchExportChoice(Query):
    format: ExportFormat = ExportFormat.MARKDOWN


class FindingAsTask(Input):
    title: Title | None = None
    description: Words | None = None
    priority: Priority = Priority.NORMAL
    start: bool = Field(default=False, description="Otherwise it waits for a person, as its text is from outside")


class SearchServiceValue(Input):
    value: str = Field(max_length=2000, description="A key, or SearXNG's address. Empty forgets it")
