"""What the editor shows of a workflow: its draft, with undo, or else the saved graph."""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from fusion.designer import commands, files
from fusion.designer.models import WorkflowDraft, WorkflowRevision
from fusion.errors import BadInput, NotFound, WrongState
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.text import one_line
from fusion.workflow import library
from fusion.workflow.graph import Graph
from fusion.workflow.library import CUSTOM

MOST_UNDONE = 50
_MOST_TYPED = 500


@dataclass(frozen=True)
class Draft:
    graph: Graph
    saved: Graph | None
    row: WorkflowDraft | None = None
    is_changed: bool = False
    is_behind: bool = False  # The saved graph was replaced after this draft began.

    @property
    def id(self) -> str:
        return self.graph.id

    @property
    def is_read_only(self) -> bool:
        return not self.id.startswith(CUSTOM)

    @property
    def version(self) -> str:
        return files.version(self.graph)

    @property
    def typed(self) -> list[str]:
        return list(self.row.typed) if self.row else []

    def can_move(self, by: int) -> bool:
        return bool(self.row and _text(self.id, self.row.position + by))


def find(workflow_id: str) -> Draft:
    """`custom:` or `builtin:` may be left out."""
    for name in [workflow_id] if ":" in workflow_id else [workflow_id, CUSTOM + workflow_id, f"builtin:{workflow_id}"]:
        if found := _read(name):
            return found
    raise NotFound(f"There is no workflow {one_line(workflow_id)}.", "UNKNOWN_WORKFLOW")


def every() -> list[Draft]:
    """With those that were never saved."""
    saved = {each.id: each for each in library.every()}
    drafted = set(WorkflowDraft.select(WorkflowDraft.id).where(~WorkflowDraft.deleted).scalars())
    names = [*saved, *sorted(drafted - saved.keys())]
    return [find(name) if name in drafted else Draft(saved[name], saved[name]) for name in names]


def begin(graph: Graph) -> None:
    """Of a workflow that does not exist yet."""
    with transaction():
        if (
            WorkflowDraft.select().where(WorkflowDraft.base == "", ~WorkflowDraft.deleted).count()
            >= library.MOST_CUSTOM
        ):
            raise BadInput(f"A board can have {library.MOST_CUSTOM} drafts. Save or delete one first.", "TOO_MANY")
        start(graph, None)


@contextmanager
def editing(workflow_id: str, version: str | None = None) -> Iterator[Draft]:
    """`version` is that of the graph that the person saw."""
    with transaction():
        if (draft := find(workflow_id)).is_read_only:
            raise BadInput(f"{draft.graph.name} is built in. Duplicate it, and change the copy.", "READ_ONLY")
        if version not in (None, draft.version):
            raise overtaken("This workflow")
        yield draft
        announce(Change(None, draft.id, chatter=True))


def overtaken(what: str) -> WrongState:
    mend = "Nothing was overwritten. Copy what you typed, and reload."
    return WrongState(f"{what} has been changed elsewhere since you opened it. {mend}", "CHANGED_MEANWHILE")


def push(draft: Draft, graph: Graph, typed: Collection[str] = ()) -> None:
    """Inside `editing`."""
    if files.version(graph) == draft.version:
        return
    row = draft.row or start(draft.graph, draft.saved)
    row.position, row.updated_at = row.position + 1, time.time()
    row.base = row.base if draft.is_changed else files.stored(draft.graph)
    row.typed = list(dict.fromkeys([*typed, *row.typed]))[:_MOST_TYPED]
    row.save()
    kept = WorkflowRevision.number.between(row.position - MOST_UNDONE, row.position - 1)
    WorkflowRevision.delete().where(WorkflowRevision.workflow == row.id, ~kept).execute()
    WorkflowRevision.create(workflow=row.id, number=row.position, graph=files.stored(graph))


def move(workflow_id: str, version: str, by: int) -> None:
    """Undo is -1, and redo is 1."""
    with editing(workflow_id, version) as draft:
        if not (draft.row and draft.can_move(by)):
            raise WrongState(f"There is nothing to {'undo' if by < 0 else 'redo'}.", "NOTHING_TO_UNDO")
        draft.row.position += by
        draft.row.save()


def discard(workflow_id: str, version: str) -> None:
    """It is one more revision, so it can be undone."""
    with editing(workflow_id, version) as draft:
        if not draft.saved:
            raise WrongState(f"{draft.graph.name} has never been saved. Delete it instead.", "NEVER_SAVED")
        push(draft, draft.saved)
        _rebase(draft.saved)


def save(workflow_id: str, version: str, over: str = "") -> None:
    """`over` is the version of a saved graph that the person has agreed to replace."""
    with editing(workflow_id, version) as draft:
        if draft.is_behind and over != files.version(draft.saved):
            mend = "Save over that, or discard the draft."
            raise WrongState(f"It was saved from elsewhere after this draft began. {mend}", "CHANGED_MEANWHILE")
        library.save(draft.graph)
        _rebase(draft.graph)
        for command in commands.unapproved(draft.graph):
            if command.text in draft.typed:
                commands.approve(draft.graph, command)


def approve(workflow_id: str, node_id: str, option: str, version: str) -> None:
    """`version` is that of the command's words."""
    with editing(workflow_id) as draft:
        for command in commands.unapproved(draft.graph):
            if (command.node.id, command.option) == (node_id, option):
                if files.version(command.text) != version:
                    raise WrongState("The command has changed since you read it. Reload, and read it again.")
                commands.approve(draft.graph, command)
                return


def start(graph: Graph, saved: Graph | None) -> WorkflowDraft:
    forget(graph.id)
    WorkflowRevision.create(workflow=graph.id, number=0, graph=files.stored(graph))
    row: WorkflowDraft = WorkflowDraft.create(id=graph.id, base=files.stored(saved) if saved else "")
    return row


def forget(workflow_id: str) -> None:
    WorkflowDraft.delete().where(WorkflowDraft.id == workflow_id).execute()
    WorkflowRevision.delete().where(WorkflowRevision.workflow == workflow_id).execute()


@lru_cache(64)
def graph_in(text: str) -> Graph:
    return Graph.from_data(json.loads(text))


def _read(workflow_id: str) -> Draft | None:
    saved = _saved(workflow_id)
    if (row := WorkflowDraft.with_id(workflow_id)) and not row.deleted:
        text, now = _text(row.id, row.position), files.stored(saved) if saved else ""
        if text != row.base or row.base == now:  # Otherwise it holds no change, and is only out of date.
            return Draft(graph_in(text), saved, row, text != now, is_behind=now not in (row.base, text))
    return Draft(saved, saved) if saved else None


def _saved(workflow_id: str) -> Graph | None:
    try:
        return library.load(workflow_id)
    except BadInput:
        return None


def _text(workflow_id: str, number: int) -> str:
    found = WorkflowRevision.get_or_none(WorkflowRevision.workflow == workflow_id, WorkflowRevision.number == number)
    return str(found.graph) if found else ""


def _rebase(saved: Graph) -> None:
    WorkflowDraft.update(base=files.stored(saved)).where(WorkflowDraft.id == saved.id).execute()
