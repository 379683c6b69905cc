"""Adding, replacing and deleting whole workflows. None of this approves a command that was not trusted already."""

import time
from dataclasses import replace

from fusion.designer import commands, drafts, files
from fusion.designer.models import WorkflowDraft
from fusion.errors import BadInput, NotFound, WrongState
from fusion.store import projects, settings
from fusion.store.database import transaction
from fusion.text import listed, one_line
from fusion.workflow import library, validation
from fusion.workflow.graph import END, Column, Edge, Graph, Node, Role
from fusion.workflow.library import CUSTOM, Workflow

MOST_DELETED = 20

_BLANK = Graph(
    f"{CUSTOM}new",
    "New workflow",
    (
        Column("doing", "Doing", Role.WORK, "start"),
        Column("done", "Done", Role.DONE, "done"),
        Column("archived", "Archived", Role.ARCHIVE),
    ),
    (Node("start", "prompt", "First step", "doing"), Node("done", END, "Done", "done")),
    (Edge("start", "success", "done"),),
)


def find(workflow_id: str) -> Graph:
    """As new tasks get it."""
    if not (draft := drafts.find(workflow_id)).saved:
        raise NotFound(f"{draft.id} is only a draft. Save it in the editor first.", "UNKNOWN_WORKFLOW")
    return draft.saved


def create(graph: Graph) -> Graph:
    with transaction():
        if graph.id in _taken(deleted_too=False):
            raise WrongState(f"{graph.id} exists. Give this one another id, or ask to replace it.", "WORKFLOW_EXISTS")
        return put(graph)


def put(graph: Graph, workflow_id: str | None = None, version: str | None = None) -> Graph:
    """A draft of it is kept, and is told that it is behind. `version` is that of the graph to be replaced."""
    if workflow_id:
        graph = replace(graph, id=_own_id(workflow_id))
    with transaction():
        if version and (not Workflow.with_id(graph.id) or files.version(library.load(graph.id)) != version):
            raise WrongState(f"{graph.id} has changed since that version. Read it again.", "CHANGED_MEANWHILE")
        library.save(graph)
        if (row := WorkflowDraft.with_id(graph.id)) and row.deleted:
            drafts.forget(graph.id)
    return graph


def add(graph: Graph) -> Graph:
    """Under an id that is free. One that has problems becomes a draft."""
    with transaction():
        graph = replace(graph, id=files.unused(graph.id.removeprefix(CUSTOM), _taken(deleted_too=True), CUSTOM))
        if validation.problems(graph):
            drafts.begin(graph)
        else:
            library.save(graph)
    return graph


def new(name: str) -> Graph:
    return add(_named(_BLANK, name.strip() or _BLANK.name))


def duplicate(original: Graph, name: str | None = None) -> Graph:
    """Approval goes by a command's words, so the copy has it for as long as they stay the same."""
    with transaction():
        copy = add(_named(original, name or f"{original.name[:75]} copy"))
        for command in () if original.id.startswith(CUSTOM) else commands.unapproved(copy):
            commands.approve(copy, command)
    return copy


def delete(workflow_id: str) -> Graph:
    """Tasks that have started keep their own copies."""
    with drafts.editing(workflow_id) as draft:
        if users := named_by(draft.id):
            whose = f"the workflow setting of {listed(users)}"
            raise WrongState(f"{draft.graph.name} is named by {whose}. Choose another there first.", "WORKFLOW_IN_USE")
        row = draft.row or drafts.start(draft.graph, draft.saved)
        row.deleted, row.updated_at, row.base = True, time.time(), files.stored(draft.saved) if draft.saved else ""
        row.save()
        if draft.saved:
            library.delete(draft.id)
        for old in deleted()[MOST_DELETED:]:
            drafts.forget(old)
    return draft.saved or draft.graph


def restore(workflow_id: str) -> Graph:
    with transaction():
        row = WorkflowDraft.with_id(workflow_id) or WorkflowDraft.with_id(CUSTOM + workflow_id)
        if not (row and row.deleted):
            raise NotFound(f"There is no deleted workflow {one_line(workflow_id)}.", "UNKNOWN_WORKFLOW")
        row.deleted = False
        row.save()
        if row.base:
            library.save(drafts.graph_in(row.base))
        draft = drafts.find(row.id)
    return draft.saved or draft.graph


def deleted() -> list[str]:
    """The latest first."""
    rows = WorkflowDraft.select(WorkflowDraft.id).where(WorkflowDraft.deleted).order_by(WorkflowDraft.updated_at.desc())
    return list(rows.scalars())


def named_by(workflow_id: str) -> list[str]:
    if settings.of(None).workflow == workflow_id:
        return ["all projects"]
    return [each.name for each in projects.every() if settings.of(each).workflow == workflow_id]


def _named(graph: Graph, name: str) -> Graph:
    return files.checked({**files.as_data(graph), "id": CUSTOM + files.slug(name, "workflow"), "name": name})


def _own_id(given: str) -> str:
    name = given.removeprefix(CUSTOM)
    if ":" in name:
        raise BadInput(f"{one_line(given)} cannot be changed. Duplicate it, and change the copy.", "READ_ONLY")
    if files.slug(name, "-") != name or name == "-":
        raise BadInput(f"An id is {CUSTOM} and up to 40 small letters, digits and single dashes.", "BAD_WORKFLOW")
    return CUSTOM + name


def _taken(*, deleted_too: bool) -> set[str]:
    drafted = WorkflowDraft.select(WorkflowDraft.id).where(deleted_too or ~WorkflowDraft.deleted)
    return {*Workflow.select(Workflow.id).scalars(), *drafted.scalars()}
