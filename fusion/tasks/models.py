"""A task, and what it is tied to."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cache, lru_cache

from peewee import (
    BooleanField,
    CharField,
    CompositeKey,
    DoubleField,
    ForeignKeyField,
    IntegerField,
    JSONField,
    TextField,
)

from fusion.errors import NotFound, WrongState
from fusion.harness import transcript
from fusion.harness.transcript import Usage
from fusion.store import identity
from fusion.store.database import Row
from fusion.store.projects import Project
from fusion.text import one_line
from fusion.workflow.graph import Graph, Node, Role
from fusion.workflow.kinds import Lane, NodeKind, kind_of


class Priority(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
    URGENT = "urgent"

    @property
    def level(self) -> int:
        return list(Priority).index(self)


class Ending(StrEnum):
    LANDED = "landed"
    CLOSED = "closed"


@dataclass(frozen=True)
class Size:
    files: int
    added: int  # Lines, of which a binary file has none.
    removed: int


class Snapshot(Row):
    """A workflow as it was when a task started. Tasks that started with the same graph share one."""

    digest = CharField(primary_key=True)
    graph = JSONField()


class Task(Row):
    id = CharField(primary_key=True)
    number = IntegerField(unique=True)
    project = ForeignKeyField(Project, index=False)
    project_id: int
    title = TextField(default="")
    priority = CharField(default=Priority.NORMAL)
    filed_by = CharField(null=True)  # The task whose agent filed this one.
    reverts = CharField(null=True, index=True)  # The landed task that this one undoes.
    merges = CharField(null=True, index=True)  # A commit of the remote, which becomes its commit's second parent.
    entered_for = CharField(null=True, index=True)  # The task that this is a strand of, or in whose race it is.
    race = JSONField(default=list)  # The models that are to race for it.
    choices = JSONField(default=dict)  # Its own models and thinking levels, by their settings' keys.
    groups = JSONField(default=list)  # The optional parts of its workflow that it has.
    fast = BooleanField(default=False)
    fields = JSONField(default=dict)  # Those that its workflow declares.
    assignee = CharField(default="", index=True)  # The persona that works on it.
    assignee_model = CharField(default="")  # A copy, so that drawing a card asks nobody.
    pin = CharField(default="")  # The name or a label of the nodes that may work on it.
    created_at = DoubleField(default=time.time)

    # Where it stands. Only `transition` writes these.
    workflow = CharField()
    cursor = CharField()
    visit = IntegerField(default=0)  # Counts the cursor's moves.
    arrived_at = DoubleField(default=0)  # When the cursor last moved.
    ask = CharField(null=True)
    reason = TextField(default="")
    retry_at = CharField(null=True)  # The node that a retry goes to, if not the cursor's.
    paused = BooleanField(default=False)
    has_turn = BooleanField(default=False)  # Tasks with an overlapping file scope wait for this one.
    fixing_conflicts = BooleanField(default=False)
    committing = BooleanField(default=False)  # The target is being moved, which cannot be called off.
    outcome = CharField(null=True)
    commit = CharField(null=True)
    archived = BooleanField(default=False)
    deleted = BooleanField(default=False)
    column = CharField()  # This and the next three follow from the fields above, and are stored to be indexed.
    watched = BooleanField(default=False)  # A change of the target branch may settle it.
    weight = IntegerField(default=0)
    entered_at = DoubleField(default=0)
    updated_at = DoubleField(default=0)

    # Its work. Long values come last, where SQLite need not read past them.
    head = CharField(null=True)
    base = CharField(null=True)  # The commit of the target that its worktree last took in.
    start_anew = BooleanField(default=False)  # The branch has yet to be put at `head`.
    seen_tip = CharField(default="")  # The target as it was when this card was last checked against it.
    candidate = CharField(null=True)  # The commit that a landing last tried to move the target to.
    machines = JSONField(default=list)  # The nodes that have had its worktree. That of the last one counts.
    spending_since = DoubleField(default=0)
    step = IntegerField(default=0)
    scope = JSONField(default=list)
    flags = JSONField(default=list)
    size = JSONField(default=dict)  # The `Size` of its change when that was last inspected.
    spent = JSONField(default=dict)
    context = JSONField(default=dict)
    plan = JSONField(null=True)
    description = TextField()

    class Meta:
        indexes = (
            (("project", "has_turn"), False),
            (("project", "watched"), False),
        )

    @property
    def graph(self) -> Graph:
        return graph_of(self.workflow)

    @property
    def node(self) -> Node:
        return self.graph.node(self.cursor)

    @property
    def role(self) -> Role:
        """Of the column that the cursor is in, whether or not the task is archived."""
        return self.graph.column_of(self.cursor).role

    @property
    def kind(self) -> NodeKind:
        return kind_of(self.node)

    @property
    def holder(self) -> str:
        """In a shared project, the node whose worktree counts."""
        return str(self.machines[-1]) if self.machines else ""

    @property
    def is_here(self) -> bool:
        return not self.machines or self.holder == identity.node_id()

    @property
    def is_strand(self) -> bool:
        return bool(self.entered_for and self.graph.regions)

    @property
    def usage(self) -> Usage:
        """With that of its strands."""
        return transcript.usage(self.id, *([] if self.entered_for else family(self)))

    @property
    def can_land(self) -> bool:
        return not self.entered_for and any(kind_of(node).lane is Lane.LANDING for node in self.graph.nodes)

    @property
    def uses_git(self) -> bool:
        """If not, its documents are its work."""
        return bool(self.head) or _changes_files(self.workflow)

    @property
    def landing_node(self) -> str:
        if self.entered_for:
            raise WrongState(f"{self.id} is a part of {self.entered_for}, and lands only with it.", "CANNOT_LAND")
        if found := next(
            (node.id for node in (self.node, *self.graph.nodes) if kind_of(node).lane is Lane.LANDING), ""
        ):
            return found
        raise WrongState(f"{self.id} cannot land: its workflow, {self.graph.name}, has no landing.", "CANNOT_LAND")

    @property
    def is_put_away(self) -> bool:
        return bool(self.outcome or self.archived or self.deleted)

    @property
    def owner_id(self) -> str:
        """Whose attachments and documents it has: a strand, or an attempt in a race, has its owner's."""
        return self.entered_for or self.id

    @property
    def shown_on(self) -> str:
        """Whose evidence a person looks at. A strand's card is put away, and an attempt's is compared with others."""
        return self.owner_id if self.is_strand else self.id

    @property
    def passed_on(self) -> dict[str, object]:
        """What a task that is made from it starts with, as the API names it."""
        within = {"groups": self.groups, "fast": self.fast, "fields": self.fields}
        return {"priority": self.priority, "workflowId": self.graph.id, **within, **self.choices}

    @property
    def headline(self) -> str:
        return self.title or one_line(self.description)


_BOARD = (Task.project, Task.deleted, Task.column, Task.workflow, Task.weight, Task.entered_at, Task.number)
Task.add_index(*_BOARD, Task.entered_for, name="task_board")


class Dependency(Row):
    task = ForeignKeyField(Task, index=False)
    task_id: str
    needs = ForeignKeyField(Task)
    needs_id: str

    class Meta:
        primary_key = CompositeKey("task", "needs")


class Refinement(Row):
    """A follow-up task, and the finished one that it improves on."""

    task = ForeignKeyField(Task, primary_key=True)
    task_id: str
    original = ForeignKeyField(Task, backref="+")
    original_id: str


def family(task: Task) -> list[str]:
    """A task and its strands, which share one budget. Empty if it can have none."""
    if not task.graph.regions:
        return []
    strands = Task.select(Task.id).where(Task.entered_for == task.owner_id, Task.workflow == task.workflow)
    return [task.owner_id, *strands.scalars()]


def refined(task: Task) -> Task | None:
    """The task that this one refines."""
    return Task.select().join(Refinement, on=Refinement.original).where(Refinement.task == task.owner_id).get_or_none()


def refinements(task: Task) -> list[Task]:
    found = Task.select().join(Refinement, on=Refinement.task).where(Refinement.original == task.id, ~Task.deleted)
    return list(found.order_by(Task.number))


def find(task_id: str, *, deleted_too: bool = False) -> Task:
    task = Task.get_or_none(Task.id == task_id.strip().upper())
    if task and task.deleted and not deleted_too:
        raise NotFound(f"{task.id} has been deleted. Restore it to get it back.", "TASK_NOT_FOUND")
    if not task:
        raise NotFound(f"There is no task {one_line(task_id, 40)}.", "TASK_NOT_FOUND")
    return task


def snapshot(graph: Graph) -> str:
    digest = _digest(graph)
    if not Snapshot.select(Snapshot.digest).where(Snapshot.digest == digest).exists():
        Snapshot.create(digest=digest, graph=asdict(graph))
    return digest


@cache
def _changes_files(digest: str) -> bool:
    return any(kind_of(node).lane in (Lane.WORK, Lane.LANDING) for node in graph_of(digest).nodes)


@lru_cache(256)
def _digest(graph: Graph) -> str:
    return hashlib.sha256(json.dumps(asdict(graph)).encode()).hexdigest()[:20]


@cache
def graph_of(digest: str) -> Graph:
    return Graph.from_data(Snapshot.get_by_id(digest).graph)
