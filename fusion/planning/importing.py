"""Making tasks of a file's rows: all of them or none, and each only once."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from fusion.errors import BadInput
from fusion.planning.models import ImportedRow
from fusion.planning.row_workflows import RowWorkflows
from fusion.planning.task_rows import Reading, TaskRow, folded, mistake
from fusion.store import events
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, dependencies, transition
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask, Within
from fusion.text import counted, listed, one_line

MOST_DEPENDENCIES = 200


@dataclass
class Imported:
    row: TaskRow
    digest: str
    task_id: str | None = None
    """None for a new row in a dry run."""
    is_new: bool = True
    targets: list["Imported | str"] = field(default_factory=list, repr=False)
    """What it depends on: other rows, and the ids of tasks."""

    @property
    def needs(self) -> list[str]:
        return [each if isinstance(each, str) else each.task_id or each.row.place for each in self.targets]


@dataclass(frozen=True)
class Report:
    rows: list[Imported]
    notes: list[str]
    dry_run: bool
    start: bool
    resumed: int

    @property
    def summary(self) -> str:
        new = [each.row for each in self.rows if each.is_new]
        done = sum(row.done for row in new)
        states = {"started" if self.start else "paused": len(new) - done, "done": done}
        how = listed([f"{count:,} {state}" for state, count in states.items() if count])
        sentences = [
            f"{'Would import' if self.dry_run else 'Imported'} {counted(len(new), 'task')}{how and ': '}{how}."
        ]
        if known := len(self.rows) - len(new):
            sentences.append(f"{known:,} {'is' if known == 1 else 'are'} on the board already.")
        if self.resumed:
            sentences.append(f"{'Would start' if self.dry_run else 'Started'} {self.resumed:,} of those.")
        return " ".join(sentences)


def load(
    project: Project, reading: Reading, *, dry_run: bool = False, start: bool = False, usual: Within | None = None
) -> Report:
    """Tasks arrive paused, since a file may hold a thousand that nobody here has read.

    `start` lets them run, and also those that an earlier import of the same rows left paused.
    `usual` is for the rows that name no workflow.
    """
    with transaction():
        rows = _recognise(project, reading.rows)
        _link(rows)
        workflows = RowWorkflows(project, usual or Within())
        wanted = [(each, _as_task(each.row, workflows)) for each in rows if each.is_new]
        known = Task.id.in_([each.task_id for each in rows if each.task_id] if start else [])
        unstarted = list(Task.select().where(known, Task.paused, Task.visit == 1, ~Task.archived))
        report = Report(rows, _notes(reading, workflows.read), dry_run, start, len(unstarted))
        if not dry_run:
            _create(project, wanted, paused=not start)
            for task in unstarted:
                transition.set_paused(task, False)
            events.record("tasks:imported", report.summary, project.id)
    return report


def _create(project: Project, new: Sequence[tuple[Imported, NewTask]], *, paused: bool) -> None:
    tasks = [
        authoring.create(project, wanted, paused=paused and not each.row.done, unattended=each.row.done)
        for each, wanted in new
    ]
    for (each, _), task in zip(new, tasks, strict=True):
        each.task_id = task.id
    for (each, _), task in zip(new, tasks, strict=True):
        dependencies.add_to_new(task, each.needs)
    if marks := [{"project": project.id, "digest": each.digest, "task": each.task_id} for each, _ in new]:
        key = [ImportedRow.project, ImportedRow.digest]
        ImportedRow.insert_many(marks).on_conflict(conflict_target=key, preserve=[ImportedRow.task]).execute()


def _as_task(row: TaskRow, workflows: RowWorkflows) -> NewTask:
    given = {"title": row.title, "description": row.description, "priority": row.priority}
    try:
        return workflows.task(row, given)
    except BadInput as error:
        raise mistake(row.place, str(error)) from None


def _recognise(project: Project, rows: Sequence[TaskRow]) -> list[Imported]:
    """A row is known by its words, and by how many rows above it have the same. Fusion's own are also known by id."""
    seen: Counter[str] = Counter()
    found = []
    for row in rows:
        words = " ".join(("" if row.from_fusion else row.title, "\0", *row.description.split()))
        seen[words] += 1
        found.append(Imported(row, hashlib.sha256(f"{seen[words]} {words}".encode()).hexdigest()[:32]))
    marks = ImportedRow.select(ImportedRow.digest, ImportedRow.task).join(Task).where(~Task.deleted)
    ours = marks.where(ImportedRow.project == project, ImportedRow.digest.in_([each.digest for each in found]))
    before = {mark.digest: mark.task_id for mark in ours}
    namesakes = _namesakes(rows)
    for each in found:
        own = namesakes.get(each.row.key)
        each.task_id = own.id if own and own.project_id == project.id else before.get(each.digest)
        each.is_new = not each.task_id
    return found


def _namesakes(rows: Sequence[TaskRow]) -> dict[str, Task]:
    """The tasks of this board that these rows were listed from."""
    written = {row.key: row.description.split() for row in rows if row.from_fusion}
    tasks = Task.select(Task.id, Task.project, Task.description).where(Task.id.in_(list(written)), ~Task.deleted)
    return {task.id: task for task in tasks if task.description.split() == written[task.id]}


def _link(rows: list[Imported]) -> None:
    names = _Names([each.row for each in rows])
    needs: dict[int, list[int]] = {}
    for index, each in enumerate(rows):
        targets = list(dict.fromkeys([*each.row.parts, *names.needed_by(each.row)]))
        if len(targets) > MOST_DEPENDENCIES:
            raise mistake(each.row.place, f"It has more than {MOST_DEPENDENCIES} dependencies, the limit.")
        each.targets = [rows[target] if isinstance(target, int) else target for target in targets]
        needs[index] = [target for target in targets if isinstance(target, int)]
    if cycle := [rows[index].row.place for index in dependencies.cycle_in(needs)]:
        raise mistake(cycle[0], f"It would wait for itself: {one_line(' → '.join(cycle), 300)}.")


class _Names:
    """What a dependency can name: a row's id, else a row's title, else a task on the board."""

    def __init__(self, rows: Sequence[TaskRow]) -> None:
        self.rows, self.from_here = rows, bool(_namesakes(rows))
        self.keys: defaultdict[str, list[int]] = defaultdict(list)
        self.titles: defaultdict[str, list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            self.keys[_as_key(row.key)].append(index)
            self.titles[_as_key(row.headline)].append(index)
        self.tasks = set(Task.select(Task.id).where(~Task.deleted).scalars())

    def needed_by(self, row: TaskRow) -> list[int | str]:
        return [self._find(row, name) for written in row.needs for name in self._split(written)]

    def _split(self, written: str) -> list[str]:
        """A title may have commas and spaces in it, so a text is split only if it is not a name as it stands."""
        if self._rows_named(written):
            return [written]
        names: list[str] = []
        for part in filter(_as_key, re.split(r"[,;|\n]", written)):
            are_ids = all(_as_key(word) in self.keys or word.upper() in self.tasks for word in part.split())
            names += part.split() if are_ids and not self._rows_named(part) else [part.strip()]
        return names

    def _rows_named(self, name: str) -> list[int]:
        return (self.keys.get(key) or self.titles.get(key, [])) if (key := _as_key(name)) else []

    def _find(self, row: TaskRow, name: str) -> int | str:
        found, shown = self._rows_named(name), f"It depends on “{one_line(name, 60)}”"
        if len(found) > 1:
            places = listed([self.rows[index].place for index in found])
            raise mistake(row.place, f"{shown}, which names {places}. Give each an id of its own.")
        if found:
            return found[0]
        if row.from_fusion and not self.from_here:  # On this board that id would be some other task.
            raise mistake(row.place, f"{shown}, which is not in the file. List the tasks with --archived.")
        if name.upper() not in self.tasks:
            raise mistake(row.place, f"{shown}, which is neither a row's id or title nor a task on the board.")
        return name.upper()


def _as_key(name: str) -> str:
    return folded(name).removeprefix("#")


def _notes(reading: Reading, read: set[str]) -> list[str]:
    ignored = [name for name in reading.ignored if name not in read]
    notes = {
        f"These fields were not read: {listed(ignored, 12)}.": ignored,
        f"These statuses were taken as not done: {listed(list(reading.odd_statuses))}.": reading.odd_statuses,
        f"Left out {counted(reading.plain_items, 'list item')} with no checkbox.": reading.plain_items,
    }
    return [note for note, applies in notes.items() if applies]
