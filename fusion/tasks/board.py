"""What the board and the task list show."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from peewee import SQL, ModelSelect, Node, fn

from fusion.store.projects import Project
from fusion.tasks import filters, plans, standing
from fusion.tasks.gate import Gate
from fusion.tasks.models import Task
from fusion.tasks.standing import Standing, Status
from fusion.workflow import library
from fusion.workflow.graph import Column, Role

PAGE = 20

# A board never loads descriptions, plans or contexts, which can be long.
NAME_FIELDS = (Task.id, Task.title, fn.SUBSTR(Task.description, 1, 400).alias("description"))
CARD_FIELDS = (
    *NAME_FIELDS,
    *(Task.priority, Task.filed_by, Task.workflow, Task.cursor, Task.visit, Task.ask),
    *(Task.reason, Task.retry_at, Task.paused, Task.has_turn, Task.outcome, Task.commit, Task.archived, Task.column),
    *(Task.deleted, Task.scope, Task.flags, Task.choices, Task.entered_for, Task.fixing_conflicts, Task.project),
    *(Task.assignee, Task.assignee_model),
)


@dataclass(frozen=True)
class Progress:
    step: int  # Counted from 1.
    steps: int
    title: str


@dataclass(frozen=True)
class Card:
    id: str
    project_id: int
    headline: str
    priority: str
    ask: str | None
    outcome: str | None
    commit: str | None
    flags: tuple[str, ...]
    doing: str
    standing: Standing
    progress: Progress | None


@dataclass(frozen=True)
class Pile:
    """One page of one column."""

    column: Column
    cards: list[Card]
    total: int
    page: int

    @property
    def first(self) -> int:
        return (self.page - 1) * PAGE + 1

    @property
    def last(self) -> int:
        return self.first + len(self.cards) - 1

    @property
    def needs_you(self) -> bool:
        return any(card.standing.status in (Status.WAITING, Status.FAILED) for card in self.cards)


@dataclass(frozen=True)
class MergeQueue:
    tasks: list[str]
    activity: str


def merge_queue(project: Project) -> MergeQueue:
    gate = Gate(project, time.time())
    return MergeQueue(gate.queue, gate.landing.activity if gate.landing else "")


def piles(project: Project, query: str = "", pages: Mapping[str, int] = {}, *, archive: bool = False) -> list[Pile]:
    """The live columns, or the archive alone."""
    found = matching(project, query)
    counts = found.select(Task.column, fn.COUNT(SQL("*")).alias("total")).group_by(Task.column)
    totals = {row.column: vars(row)["total"] for row in counts}
    ordered = found.select(*CARD_FIELDS).order_by(Task.weight.desc(), Task.entered_at.desc(), Task.number.desc())
    shown = []
    for column in library.load().columns:
        if (column.role is Role.ARCHIVE) == archive:
            total = totals.get(column.id, 0)
            page = max(1, min(pages.get(column.id, 1), -(-total // PAGE)))
            tasks = list(ordered.where(Task.column == column.id).paginate(page, PAGE)) if total else []
            shown.append((column, tasks, total, page))
    every = {card.id: card for card in cards(project, [task for _, tasks, _, _ in shown for task in tasks])}
    return [Pile(column, [every[task.id] for task in tasks], total, page) for column, tasks, total, page in shown]


def recently_deleted(project: Project) -> list[Card]:
    deleted = Task.select(*CARD_FIELDS).where(Task.project == project, Task.deleted == True)
    return cards(project, list(deleted.order_by(Task.updated_at.desc()).limit(PAGE)))


def cards(project: Project, tasks: list[Task]) -> list[Card]:
    stands = standing.of_all(project, tasks)
    running = [task for task in tasks if stands[task.id].status is Status.RUNNING]
    building = [task.id for task in running if task.role is Role.WORK and task.kind.agent == "executor"]
    planned = Task.select(Task.id, Task.step, Task.plan).where(Task.id.in_(building)) if building else []
    progress = {task.id: _progress(task) for task in planned}
    return [
        Card(
            *(task.id, project.id, task.headline, task.priority, task.ask, task.outcome, task.commit),
            flags=tuple(task.flags),
            doing=task.node.label,
            standing=stands[task.id],
            progress=progress.get(task.id),
        )
        for task in tasks
    ]


def listing(
    project: Project, *, column: str = "", query: str = "", archived: bool = False, after: int = 0, limit: int
) -> list[Task]:
    """Oldest first, from the task after number `after`."""
    graph = library.load()
    found = matching(project, query, by_number=True).where(Task.number > after)
    if column:
        found = found.where(Task.column == graph.column_named(column).id)
    elif not archived:
        found = found.where(~Task.archived)
    return list(found.order_by(Task.number).limit(limit))


def newest(query: str, limit: int) -> list[Task]:
    """In any project, with only their names and outcomes."""
    found = Task.select(*NAME_FIELDS, Task.outcome).where(
        ~Task.deleted, in_a_listed_project(), *filters.matching(query)
    )
    return list(found.order_by(Task.number.desc()).limit(limit))


def in_a_listed_project() -> Node:
    """`+ 0` keeps the planner off the board's index, which would have it read every task."""
    condition: Node = (Task.project + 0).in_(Project.select(Project.id).where(~Project.removed))
    return condition


def matching(project: Project, query: str, *, by_number: bool = False) -> "ModelSelect[Task]":
    """`by_number` hides the project from the planner, which would otherwise sort all of its tasks for one page."""
    owner = Task.project + 0 if by_number else Task.project
    return Task.select().where(owner == project.id, Task.deleted == False, *filters.matching(query))


def _progress(task: Task) -> Progress | None:
    if not (plan := plans.of(task)):
        return None
    index = min(task.step, len(plan.steps) - 1)
    return Progress(index + 1, len(plan.steps), plan.steps[index].title)
