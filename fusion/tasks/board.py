"""What the board and the task list show."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from peewee import ModelSelect, Node, fn

from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.tasks import filters, layouts, plans, shares, standing
from fusion.tasks.gate import Gate
from fusion.tasks.layouts import Layout, Spot
from fusion.tasks.models import Size, Task, graph_of
from fusion.tasks.standing import Standing, Status
from fusion.text import one_line
from fusion.workflow import approvals
from fusion.workflow.answers import Value
from fusion.workflow.graph import Column, Role, TaskField
from fusion.workflow.outcomes import Ask

PAGE = 20

# A board never loads descriptions, plans or contexts, which can be long.
NAME_FIELDS = (Task.id, Task.title, fn.SUBSTR(Task.description, 1, 400).alias("description"))
CARD_FIELDS = (
    *NAME_FIELDS,
    *(Task.priority, Task.filed_by, Task.workflow, Task.cursor, Task.visit, Task.ask),
    *(Task.reason, Task.retry_at, Task.paused, Task.has_turn, Task.outcome, Task.commit, Task.archived, Task.column),
    *(Task.deleted, Task.scope, Task.flags, Task.choices, Task.entered_for, Task.fixing_conflicts, Task.project),
    *(Task.head, Task.fields, Task.assignee, Task.assignee_model, Task.pin, Task.size),
)


@dataclass(frozen=True)
class Progress:
    step: int  # Counted from 1.
    steps: int
    title: str


@dataclass(frozen=True)
class Part:
    """A strand, as its owner's card shows it."""

    id: str
    name: str
    status: Status


@dataclass(frozen=True, eq=False)
class Home:
    """Where a task is in its own workflow. There is one for each column of each snapshot."""

    workflow_id: str
    workflow: str
    column: str
    roles: tuple[Role, ...]  # Of that workflow's columns.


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
    home: Home
    uses_git: bool
    ended_well: bool  # Not at an end to which only a failure leads.
    fields: tuple[tuple[TaskField, Value], ...]
    commands: tuple[str, ...]  # Those that it asks approval for.
    part_of: str  # For a strand, what its owner is to do.
    parts: tuple[Part, ...]
    commits: tuple[shares.RepositoryCommit, ...]
    size: Size | None

    def whence(self, workflow_id: str, column: Column) -> str:
        """What it must say of itself in that column of that workflow's board."""
        workflow = self.home.workflow if self.home.workflow_id != workflow_id else ""
        own = self.home.column if self.home.column != column.name else ""
        return f"{workflow} · {own}" if workflow and own else workflow or own


@dataclass(frozen=True)
class Pile:
    """One page of one column."""

    column: Column
    workflow_id: str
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


def piles(layout: Layout, query: str = "", pages: Mapping[str, int] = {}, *, archive: bool = False) -> list[Pile]:
    """The live columns, or the archive alone."""
    spots = layout.spots(query)
    shown = []
    for column in layout.graph.columns:
        if (column.role is Role.ARCHIVE) == archive:
            total = sum(spot.total for spot in spots[column.id])
            page = max(1, min(pages.get(column.id, 1), -(-total // PAGE)))
            tasks = _page(layout.project, query, spots[column.id], page) if total else []
            shown.append((column, tasks, total, page))
    every = {card.id: card for card in cards(layout.project, [task for _, tasks, _, _ in shown for task in tasks])}
    return [
        Pile(column, layout.graph.id, [every[task.id] for task in tasks], total, page)
        for column, tasks, total, page in shown
    ]


def recently_deleted(project: Project) -> list[Card]:
    deleted = Task.select(*CARD_FIELDS).where(Task.project == project, Task.deleted == True, ~filters.IS_STRAND)
    return cards(project, list(deleted.order_by(Task.updated_at.desc()).limit(PAGE)))


def cards(project: Project, tasks: list[Task]) -> list[Card]:
    strands = _strands(tasks)
    stands = standing.of_all(project, [*tasks, *strands])
    parts = defaultdict(list)
    for each in strands:
        name = each.headline.removeprefix(f"{each.entered_for}: ")
        parts[each.entered_for].append(Part(each.id, name, stands[each.id].status))
    running = [task for task in tasks if stands[task.id].status is Status.RUNNING]
    building = [task.id for task in running if task.role is Role.WORK and task.kind.agent == "executor"]
    planned = Task.select(Task.id, Task.step, Task.plan).where(Task.id.in_(building)) if building else []
    progress = {task.id: _progress(task) for task in planned}
    commits = shares.commits(project, [task.id for task in tasks])
    return [
        Card(
            *(task.id, project.id, task.headline, task.priority, task.ask, task.outcome, task.commit),
            flags=tuple(task.flags),
            doing=task.node.label,
            standing=stands[task.id],
            progress=progress.get(task.id),
            home=_home(task.workflow, task.column),
            uses_git=task.uses_git,
            ended_well=not task.outcome or _is_a_good_end(task.workflow, task.cursor),
            fields=_shown_fields(task) if task.fields else (),
            commands=tuple(approvals.pending(task.graph, task.node)) if task.ask == Ask.COMMAND else (),
            part_of=one_line(task.description, 60) if task.is_strand else "",
            parts=tuple(parts.get(task.id, ())),
            commits=commits[task.id],
            size=Size(**task.size) if task.size and task.head else None,
        )
        for task in tasks
    ]


def listing(
    project: Project, *, column: str = "", query: str = "", archived: bool = False, after: int = 0, limit: int
) -> list[Task]:
    """Oldest first, from the task after number `after`."""
    found = filters.tasks(project.id, query, by_number=True).where(Task.number > after)
    if column:
        found = found.where(*layouts.at([spot.place for spot in layouts.of(project).called(column)]))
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


def field_text(value: Value) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else str(value)


def _page(project: Project, query: str, spots: list[Spot], page: int) -> list[Task]:
    places = tuple(spot.place for spot in spots)
    if ":" in query or page > 1:  # What a filter stands for may change, so its query is not kept.
        return list(_in_order(project.id, query, places).paginate(page, PAGE))
    return _first_page(project.id, query, places).rows()


@lru_cache(256)
def _first_page(project_id: int, query: str, places: tuple[tuple[str, str], ...]) -> Prepared:
    return Prepared(lambda: _in_order(project_id, query, places).limit(PAGE))


def _in_order(project_id: int, query: str, places: Sequence[tuple[str, str]]) -> "ModelSelect[Task]":
    found = filters.tasks(project_id, query).select(*CARD_FIELDS).where(filters.HAS_A_CARD, *layouts.at(places))
    return found.order_by(Task.weight.desc(), Task.entered_at.desc(), Task.number.desc())


@cache
def _home(digest: str, column_id: str) -> Home:
    graph = graph_of(digest)
    column = next(each for each in graph.columns if each.id == column_id)
    return Home(graph.id, graph.name, column.name, tuple(each.role for each in graph.columns))


def _strands(tasks: list[Task]) -> list[Task]:
    """Those that are under way, of these tasks."""
    owners = [task.id for task in tasks if not task.is_put_away and task.graph.regions]
    if not owners:
        return []
    found = Task.select(*CARD_FIELDS).where(Task.entered_for.in_(owners), filters.IS_STRAND, Task.outcome.is_null())
    return [each for each in found.order_by(Task.number) if not each.is_put_away]


def _shown_fields(task: Task) -> tuple[tuple[TaskField, Value], ...]:
    return tuple((each, task.fields[each.id]) for each in task.graph.fields if each.card and each.id in task.fields)


def _progress(task: Task) -> Progress | None:
    if not (plan := plans.of(task)):
        return None
    index = min(task.step, len(plan.steps) - 1)
    return Progress(index + 1, len(plan.steps), plan.steps[index].title)


@lru_cache(256)
def _is_a_good_end(digest: str, node_id: str) -> bool:
    return {edge.when for edge in graph_of(digest).edges if edge.target == node_id} != {"failure"}
