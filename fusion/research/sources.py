"""A run's sources, and the results that rest on them. Whatever changes either has the quotes checked again."""

from collections.abc import Sequence
from typing import Any

from fusion.errors import BadInput, FusionError, NotFound
from fusion.research import quotes, runs
from fusion.research.fetching import Fetched
from fusion.research.models import UNDER_WAY, ResearchRun, ResearchSource, SourceStatus
from fusion.research.providers.provider import Hit
from fusion.research.quotes import Quotable
from fusion.research.schemas import LONGEST_TEXT, ClaimedResults, NewResearchSource, ResearchSourceChanges
from fusion.text import counted, one_line

MOST_A_RUN = 100

_FACTS = [field for field in ResearchSource._meta.sorted_fields if field.name != "text"]


def of(run: ResearchRun) -> list[ResearchSource]:
    """Without their texts."""
    return list(ResearchSource.select(*_FACTS).where(ResearchSource.run == run).order_by(ResearchSource.number))


def fetched(run: ResearchRun) -> list[ResearchSource]:
    theirs = (ResearchSource.run == run, ResearchSource.status == SourceStatus.FETCHED)
    return list(ResearchSource.select().where(*theirs).order_by(ResearchSource.number))


def find(run: ResearchRun, number: int) -> ResearchSource:
    if not (
        found := ResearchSource.get_or_none(ResearchSource.run == run, ResearchSource.number == min(number, 2**31))
    ):
        raise NotFound(f"Run {run.id} has no source {one_line(str(number), 20)}.", "SOURCE_NOT_FOUND")
    return found


def add(run: ResearchRun, hit: Hit, provider: str, *, private: bool) -> ResearchSource:
    source = ResearchSource.create(
        run=run,
        number=ResearchSource.select().where(ResearchSource.run == run).count() + 1,
        provider=provider,
        private=private,
        status=SourceStatus.PENDING,
        url=" ".join(quotes.clean(hit.url).split()),
        title=_title(hit.title),
    )
    if hit.text is not None:
        settle(source, Fetched(hit.text))
    return source


def settle(source: ResearchSource, outcome: Fetched | FusionError) -> None:
    if isinstance(outcome, FusionError):
        source.error = one_line(quotes.clean(str(outcome)), 300)
    else:
        source.text, source.title = quotes.clean(outcome.text[:LONGEST_TEXT]), source.title or _title(outcome.title)
        source.size, source.error = len(source.text), "" if source.text else "It has no text that can be read."
    source.status = SourceStatus.FAILED if source.error else SourceStatus.FETCHED
    source.save()


def supply(run_id: int, new: NewResearchSource) -> ResearchSource:
    """Nothing says that a supplied text is public, so it counts as private."""
    with runs.changing(run_id) as run:
        if not new.text and not (new.url and run.status in UNDER_WAY):
            raise BadInput("Give the source's text. An address alone will do only while the run is under way.")
        if len(of(run)) >= MOST_A_RUN:
            raise BadInput(f"A run can have {MOST_A_RUN} sources.", "TOO_MANY_SOURCES")
        source = add(run, Hit(new.url, new.title, new.text), "supplied", private=bool(new.text))
        runs.note(run, "source", f"Source {source.number} was supplied.", source=source.number)
        check(run, run.findings)
    return source


def edit(run_id: int, number: int, changes: ResearchSourceChanges) -> ResearchSource:
    with runs.changing(run_id) as run:
        source = find(run, number)
        source.title = source.title if changes.title is None else _title(changes.title)
        if changes.text:
            source.provider, source.private = "supplied", True  # It is no longer what the address gave.
            settle(source, Fetched(changes.text))
        source.save()
        runs.note(run, "source", f"Source {number} was edited.", source=number)
        check(run, run.findings)
    return source


def put_results(run_id: int, claimed: ClaimedResults) -> ResearchRun:
    with runs.changing(run_id) as run:
        take_results(run, claimed)
    return run


def take_results(run: ResearchRun, claimed: ClaimedResults) -> None:
    run.summary = claimed.summary
    check(run, [each.model_dump(by_alias=True) for each in claimed.findings])
    runs.note(run, "results", f"Checked the quotes: {tally(run)}")


def check(run: ResearchRun, findings: Sequence[dict[str, Any]]) -> None:
    """A finding is supported if it has quotes and each is in the source that it names."""
    texts = {each.number: Quotable(each.text) for each in fetched(run)} if findings else {}

    def checked(citation: dict[str, Any]) -> dict[str, Any]:
        text = texts.get(citation["sourceId"])
        start, end = (text and text.find(citation["quote"])) or (None, None)
        return {**citation, "verified": end is not None, "start": start, "end": end}

    judged = []
    for number, finding in enumerate(findings, 1):
        citations = [checked(each) for each in finding["citations"]]
        supported = bool(citations) and all(each["verified"] for each in citations)
        judged.append({**finding, "id": number, "supported": supported, "citations": citations})
    run.findings = judged


def tally(run: ResearchRun) -> str:
    unsupported = sum(not each["supported"] for each in run.findings)
    return counted(len(run.findings), "finding") + (f", {unsupported} unsupported." if unsupported else ".")


def _title(text: str) -> str:
    return one_line(" ".join(quotes.clean(text[:1000]).split()), 200)
