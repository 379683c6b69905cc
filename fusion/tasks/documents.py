"""Tasks, projects and settings as JSON, the same for the API and for `--json`."""

from datetime import UTC, datetime
from typing import Any

from fusion.harness import providers
from fusion.harness.transcript import Entry
from fusion.store import settings
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.tasks import evidence, plans, races, shapes, shares, standing
from fusion.tasks.models import Task, refined, refinements
from fusion.tasks.shapes import Shape, fill

Document = dict[str, Any]


def tasks(project: Project, rows: list[Task]) -> list[shapes.ListedTask]:
    stands, commits = standing.of_all(project, rows), shares.commits(project, [row.id for row in rows])
    return [
        fill(
            shapes.ListedTask,
            row,
            commits=[fill(shapes.RepositoryCommit, each) for each in commits[row.id]],
            status=stands[row.id].status,
            reason=stands[row.id].reason,
            dependencies=list(stands[row.id].dependencies),
            actions=list(stands[row.id].actions),
            children=[child.removeprefix("child: ")] if (child := stands[row.id].child) else [],
            workflowId=row.graph.id,
            node=row.cursor,
            createdAt=timestamp(row.created_at),
            updatedAt=timestamp(row.updated_at),
            **row.choices,
        )
        for row in rows
    ]


def task(row: Task) -> shapes.Task:
    plan = plans.of(row)
    return {
        **tasks(row.project, [row])[0],
        "refines": original.id if (original := refined(row)) else None,
        "refinedBy": [each.id for each in refinements(row)],
        "plan": fill(shapes.Plan, plan, steps=[fill(shapes.Step, each) for each in plan.steps]) if plan else None,
        "usage": fill(shapes.Usage, row.usage),
    }


def reviews(row: Task) -> list[shapes.Review]:
    return [_dated(shapes.Review, each) for each in evidence.reviews(row)]


def checks(row: Task) -> list[shapes.Check]:
    return [_dated(shapes.Check, each) for each in evidence.checks(row)]


def attempts(row: Task) -> list[shapes.Attempt]:
    found = races.attempts(row)
    return [fill(shapes.Attempt, each, id=each.task.id, usage=fill(shapes.Usage, each.usage)) for each in found]


def checkpoints(row: Task) -> list[shapes.Checkpoint]:
    return [_dated(shapes.Checkpoint, each) for each in evidence.checkpoints(row)]


def entry(row: Entry) -> shapes.Entry:
    return _dated(shapes.Entry, row)


def event(row: Event) -> shapes.Event:
    return _dated(shapes.Event, row)


def project(row: Project) -> shapes.Project:
    members = [fill(shapes.Member, each) for each in row.members]
    return fill(shapes.Project, row, targetBranch=settings.of(row).target_branch, repositories=members)


def provider(row: providers.Provider) -> shapes.Provider:
    found = providers.connection(row)
    return fill(shapes.Provider, row, url=found.url, keySource=found.key_source or None, custom=row.is_custom)


def settings_values(scope: Project | None) -> Document:
    return {key: found.value for key, found in settings.resolve(scope).items()}


def settings_sources(scope: Project | None) -> Document:
    return {key: found.source for key, found in settings.resolve(scope).items()}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def timestamp_if(seconds: float | None) -> str | None:
    return timestamp(seconds) if seconds else None


def _dated(shape: type[Shape], row: Any) -> Shape:
    return fill(shape, row, at=timestamp(row.at))
