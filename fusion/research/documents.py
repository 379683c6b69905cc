"""Research as JSON, the same for the API, `--json`, the tools and the exports."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from fusion.harness import transcript
from fusion.research import overview, sources
from fusion.research.models import (
    MOST_ATTEMPTS,
    ExportFormat,
    Phase,
    ResearchExport,
    ResearchRun,
    ResearchSource,
    RunStatus,
    SourceStatus,
)
from fusion.store import events
from fusion.store.projects import Project
from fusion.tasks import shapes
from fusion.tasks.documents import task, timestamp
from fusion.tasks.models import Task
from fusion.tasks.shapes import fill

GAVE = "task"  # The event of a finding that became a task or enriched one.


class ListedResearch(TypedDict):
    """`reason` says why it waits or failed. `retryOf` is the first attempt, and `askedBy` a task."""

    id: int
    projectId: int
    query: str
    providers: list[str]
    tags: list[str]
    status: RunStatus
    phase: Phase | None
    round: int
    reason: str
    attempt: int
    maxAttempts: int
    retryOf: int | None
    retryable: bool
    askedBy: str | None
    summary: str
    createdAt: str
    endedAt: str | None


class FoundSource(TypedDict):
    id: int
    provider: str
    url: str
    title: str
    status: SourceStatus
    error: str
    size: int
    text: NotRequired[str]


class Citation(TypedDict):
    """`start` and `end` count code points in the source's text."""

    sourceId: int
    quote: str
    verified: bool
    start: int | None
    end: int | None


class Finding(TypedDict):
    id: int
    heading: str
    content: str
    supported: bool
    citations: list[Citation]
    tasks: list[str]


class ResearchResults(TypedDict):
    summary: str
    findings: list[Finding]


class Research(ListedResearch):
    sources: list[FoundSource]
    results: ResearchResults | None
    tokens: int
    cost: float | None


class SavedExport(TypedDict):
    id: int
    runId: int
    format: ExportFormat
    encoding: Literal["text", "base64"]
    createdAt: str
    content: NotRequired[str]


class FindingInTask(TypedDict):
    """`skipped` is true for a repeat, which changes nothing."""

    task: shapes.Task
    documentKey: str
    skipped: bool


def listed(project: Project, rows: Sequence[ResearchRun]) -> list[ListedResearch]:
    reasons = overview.reasons(project, rows)
    return [
        fill(
            ListedResearch,
            row,
            reason=reasons[row.id],
            maxAttempts=MOST_ATTEMPTS,
            createdAt=timestamp(row.created_at),
            endedAt=row.ended_at and timestamp(row.ended_at),
        )
        for row in rows
    ]


def run(row: ResearchRun) -> Research:
    usage = transcript.usage(row.subject)
    return {
        **listed(row.project, [row])[0],
        "sources": [source(each) for each in sources.of(row)],
        "results": {"summary": row.summary, "findings": findings(row)} if row.summary else None,
        "tokens": usage.input_tokens + usage.output_tokens,
        "cost": usage.cost,
    }


def findings(row: ResearchRun) -> list[Finding]:
    given = [each.data for each in events.about(row.subject, kind=f"research:{GAVE}")]
    return [
        fill(
            Finding, None, **each, tasks=list(dict.fromkeys(it["task"] for it in given if it["key"] == key(row, each)))
        )
        for each in row.findings
    ]


def key(row: ResearchRun, finding: Mapping[str, Any]) -> str:
    """It follows the finding's words and not its number, which another finding has once the results are replaced."""
    words = f"{finding['heading']}\n{finding['content']}"
    return f"{row.subject}-{sha256(words.encode()).hexdigest()[:8]}"


def source(row: ResearchSource) -> FoundSource:
    return fill(FoundSource, row, id=row.number)


def source_with_text(row: ResearchSource) -> FoundSource:
    return {**source(row), "text": row.text}


def export(row: ResearchExport) -> SavedExport:
    encoding = "base64" if row.format == ExportFormat.PDF else "text"
    return fill(SavedExport, row, encoding=encoding, createdAt=timestamp(row.created_at))


def export_with_content(row: ResearchExport) -> SavedExport:
    return {**export(row), "content": row.content}


def in_task(row: Task, document: str, is_new: bool) -> FindingInTask:
    return {"task": task(row), "documentKey": document, "skipped": not is_new}
