"""Tasks, projects and settings as JSON, the same for the API and for `--json`."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from fusion.harness import providers, transcript
from fusion.harness.transcript import Entry
from fusion.repo.diffs import FileChange
from fusion.store import settings
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.tasks import evidence, plans, races, standing, summaries
from fusion.tasks.line_comments import Placed
from fusion.tasks.models import Task
from fusion.text import camel

Document = dict[str, Any]


def tasks(project: Project, rows: list[Task]) -> list[Document]:
    stands = standing.of_all(project, rows)
    return [
        {
            **_fields(row, "id", "project_id", "title", "description", "priority", "column", "outcome", "commit"),
            "status": stands[row.id].status,
            "reason": stands[row.id].reason,
            "dependencies": list(stands[row.id].dependencies),
            "actions": list(stands[row.id].actions),
            "flags": row.flags,
            "children": [child.removeprefix("child: ")] if (child := stands[row.id].child) else [],
            "race": row.race,
            "enteredFor": row.entered_for,
            **row.choices,
            "workflowId": row.graph.id,
            "node": row.cursor,
            "createdAt": timestamp(row.created_at),
            "updatedAt": timestamp(row.updated_at),
        }
        for row in rows
    ]


def task(row: Task) -> Document:
    plan = plans.of(row)
    return {
        **tasks(row.project, [row])[0],
        "plan": plan and _camel_keys(asdict(plan)),
        "usage": _camel_keys(asdict(transcript.usage(row.id))),
    }


def reviews(row: Task) -> list[Document]:
    return [_dated(each, "verdict", "notes", "commit") for each in evidence.reviews(row)]


def checks(row: Task) -> list[Document]:
    shown = ("purpose", "command", "passed", "ending", "seconds", "tree", "clean", "together_with", "output")
    return [_dated(each, *shown) for each in evidence.checks(row)]


def summary(row: Task) -> Document:
    found = summaries.of(row)
    test, review = found.test, found.review
    return {
        "head": row.head,
        "tree": found.tree,
        "files": len(found.files),
        "test": test and {**_dated(test, "passed", "tree", "command"), "bearing": found.bearing(test)},
        "review": review and {**_dated(review, "verdict", "commit"), "isCurrent": review.commit == row.head},
        "usage": _camel_keys(asdict(found.usage)),
    }


def file(row: FileChange) -> Document:
    return _camel_keys(asdict(row))


def line_comment(row: Placed) -> Document:
    return {
        **_dated(row.comment, "state", "review_id", "path", "side", "line", "blob", "code", "text"),
        "currentLine": row.spot[1] if row.spot and not row.is_outdated else None,
        "isOutdated": row.is_outdated,
    }


def attempts(row: Task) -> list[Document]:
    return [
        {
            "id": each.task.id,
            **_fields(each, "model", "result", "rank", "is_chosen"),
            "usage": _camel_keys(asdict(each.usage)),
        }
        for each in races.attempts(row)
    ]


def checkpoints(row: Task) -> list[Document]:
    return [
        {"commit": each.commit, "at": timestamp(each.at), "label": each.label} for each in evidence.checkpoints(row)
    ]


def entry(row: Entry) -> Document:
    return _dated(row, "role", "kind", "title", "text")


def event(row: Event) -> Document:
    return _dated(row, "kind", "text", "data")


def project(row: Project) -> Document:
    return {**_fields(row, "id", "name", "path", "push_problem"), "targetBranch": settings.of(row).target_branch}


def provider(row: providers.Provider) -> Document:
    """Never the key itself."""
    found = providers.connection(row)
    return {"id": row.id, "name": row.name, "url": found.url, "keySource": found.key_source or None}


def settings_values(scope: Project | None) -> Document:
    return {key: found.value for key, found in settings.resolve(scope).items()}


def settings_sources(scope: Project | None) -> Document:
    return {key: found.source for key, found in settings.resolve(scope).items()}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _dated(row: Any, *names: str) -> Document:
    return {"id": row.id, "at": timestamp(row.at), **_fields(row, *names)}


def _fields(row: object, *names: str) -> Document:
    return {camel(name): getattr(row, name) for name in names}


def _camel_keys(values: Document) -> Document:
    return {camel(name): value for name, value in values.items()}
