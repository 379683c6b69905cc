"""The task verbs as tools. Approving a plan, landing and granting a permission are left to people."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import Field

from fusion.harness import board_tools, transcript
from fusion.harness.board_tools import Pick
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Input, Words
from fusion.store import projects
from fusion.tasks import attachments, authoring, board, documents, file_shapes, steering, writings
from fusion.tasks.documents import Document
from fusion.tasks.models import Priority, Task, find
from fusion.tasks.schemas import DocumentText, ModelName, NewTask, TaskIds, Title, Within
from fusion.text import clipped

LONGEST_TEXT = 8_000
LONGEST_ENTRY = 1_500
LONGEST_REASON = 500


class Call(Arguments, Input):
    pass


class InProject(Call):
    project_id: int | str | None = Field(None, description="An id or name. Only if there are several projects")


class AboutTask(Call):
    id: str = Field(description="Such as FN-1")

    def headline(self) -> str:
        return self.id


class Create(InProject, Within):
    """Put a task on the board. Agents then plan, build, test, review and land it."""

    description: Words
    title: Title | None = None
    priority: Priority = Priority.NORMAL
    dependencies: TaskIds = Field(default_factory=list, description="Tasks that must finish first")
    model: ModelName | None = Field(None, description="provider:name, in place of the project's")


class List(InProject):
    """List tasks, oldest first, with where each stands."""

    column: str = Field("", description="Such as todo, in-review or done. Each workflow has its own")
    q: str = Field("", description="Words to search for")
    include_archived: bool = False
    limit: int = Field(50, ge=1, le=200)
    after: int = Field(0, ge=0, le=2**53, description="From the page before")


class Show(AboutTask):
    """Show a task with its description, plan and cost. `reason` says why it is not moving."""


class Logs(AboutTask):
    """Read the latest of what a task's agents said and did."""

    limit: int = Field(20, ge=1, le=100)
    before: int | None = Field(None, ge=1, le=2**53, description="An entry's id, to read further back")


class Steer(AboutTask):
    """Write to a task's agent, or answer its question."""

    text: Words


class Retry(AboutTask):
    """Try a failed or waiting task again, with fresh budgets."""

    text: str = Field("", description="A hint for the agent")


class Pause(AboutTask):
    """Stop a task's agent now. Its work is kept."""


class Unpause(AboutTask):
    """Let a paused task go on."""


class ReadDocument(AboutTask):
    """Read one of a task's Markdown documents."""

    key: str
    revision: int | None = Field(None, ge=1, lt=2**31, description="Default: the latest")
    offset: int = Field(0, ge=0, description="In characters")


class WriteDocument(AboutTask, DocumentText):
    """Create or replace a Markdown document of a task. To replace one, give the revision that you last read."""

    key: str = Field(description="Such as notes")


class Projects(Call):
    """List the board's projects."""


@board_tools.offered
def for_tasks(pick: Pick) -> list[Tool[Any]]:
    changing = partial(Tool[Any], changes_things=True)
    return [
        changing("task_create", Create, partial(_create, pick)),
        Tool("task_list", List, partial(_list, pick)),
        Tool("task_show", Show, _show),
        Tool("task_logs", Logs, _logs),
        changing("task_steer", Steer, lambda call: _standing(authoring.comment(call.id, call.text))),
        changing("task_retry", Retry, lambda call: _standing(steering.retry(call.id, call.text))),
        changing("task_pause", Pause, lambda call: _standing(steering.pause(call.id))),
        changing("task_unpause", Unpause, lambda call: _standing(steering.unpause(call.id))),
        Tool("task_document_read", ReadDocument, _read_document),
        changing("task_document_write", WriteDocument, _write_document),
        Tool("project_list", Projects, lambda call: _json([documents.project(each) for each in projects.every()])),
    ]


def _create(pick: Pick, call: Create) -> str:
    return _standing(authoring.create(pick(call.project_id), NewTask.parse(call.model_dump(exclude={"project_id"}))))


def _list(pick: Pick, call: List) -> str:
    project = pick(call.project_id)
    found = board.listing(
        project,
        column=call.column,
        query=call.q,
        archived=call.include_archived,
        after=call.after,
        limit=call.limit + 1,
    )
    shown = found[: call.limit]
    lines = [_line(*pair) for pair in zip(shown, documents.tasks(project, shown), strict=True)]
    return _json({"tasks": lines, **({"after": shown[-1].number} if len(found) > call.limit else {})})


def _show(call: Show) -> str:
    task = find(call.id)
    files = {
        "attachments": [each.name for each in attachments.of(task)],
        "documents": [each.key for each in writings.of(task)],
    }
    return _json({**_shortened(documents.task(task), LONGEST_TEXT), **files})


def _read_document(call: ReadDocument) -> str:
    found = writings.read(find(call.id), call.key, call.revision)
    return _json({**file_shapes.revision(found), "text": writings.excerpt(found.text, call.offset)})


def _write_document(call: WriteDocument) -> str:
    return _json(file_shapes.revision(writings.submit(call.id, call.key, call.text, call.base_revision, "mcp")))


def _logs(call: Logs) -> str:
    entries = transcript.latest(find(call.id).id, call.limit, call.before)
    return _json(_shortened([documents.entry(entry) for entry in entries], LONGEST_ENTRY))


def _standing(task: Task) -> str:
    return _json(_line(task, documents.tasks(task.project, [task])[0]))


def _line(task: Task, whole: Mapping[str, Any]) -> Document:
    shown = ("column", "status", "reason", "priority", "dependencies", "outcome", "commit")
    rest = {key: _shortened(whole[key], LONGEST_REASON) for key in shown if whole[key]}
    return {"id": task.id, "title": task.headline, **rest}


def _shortened(value: Any, limit: int) -> Any:
    """A result goes into a model's context, so no text in it may be long."""
    if isinstance(value, dict):
        return {key: _shortened(each, limit) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(each, limit) for each in value]
    return clipped(value, limit) if isinstance(value, str) else value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
