"""Which tasks wait for which."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from peewee import ModelSelect, fn

from fusion.engine.jobs import Job
from fusion.errors import BadInput, NotFound
from fusion.store.prepared import Prepared
from fusion.tasks.models import Dependency, Task, find

A_BOARDFUL = 120  # A query is kept written for each number of tasks up to this.
_LIGHT = (Task.id, Task.number, Task.outcome, Task.commit, Task.ask, Task.paused, Task.archived, Task.deleted)


def replace(task: Task, wanted: Sequence[str]) -> bool:
    """Returns whether that was a change."""
    before = {row.needs_id for row in Dependency.select().where(Dependency.task == task)}
    try:
        needs = list(dict.fromkeys(find(each, deleted_too=each in before).id for each in wanted))
    except NotFound as error:
        raise BadInput(f"{error} A dependency must be an existing task.", "UNKNOWN_DEPENDENCY") from None
    if loop := _path(needs, task.id):
        raise BadInput(f"That would make a cycle: {' → '.join([task.id, *loop])}.", "DEPENDENCY_CYCLE")
    Dependency.delete().where(Dependency.task == task).execute()
    add(task, needs)
    return before != set(needs)


def add(task: Task, needs: Sequence[str]) -> None:
    if needs:
        Dependency.insert_many([{"task": task.id, "needs": each} for each in needs]).execute()


def swap(task: Task, old: Task, new: Sequence[str]) -> None:
    Dependency.delete().where(Dependency.task == task, Dependency.needs == old).execute()
    add(task, new)


def add_to_new(task: Task, needs: Sequence[str]) -> None:
    """For tasks that are created together, in the same transaction. The caller has ruled out a cycle."""
    if needs:
        add(task, list(dict.fromkeys(needs)))
        block_jobs(task)


def cycle_in(needs: Mapping[int, Iterable[int]]) -> list[int]:
    """Among things that are not tasks yet: a chain in which each needs the next, and that ends where it began."""
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def of(task_ids: Iterable[str]) -> defaultdict[str, list[Task]]:
    """What each of these tasks depends on, with only the fields that say how those stand."""
    found, ids = defaultdict(list), list(task_ids)
    for needed in _NEEDED.rows(*ids) if len(ids) <= A_BOARDFUL else _needed(*ids).objects():
        found[vars(needed)["needed_by"]].append(needed)
    return found


def _needed(*task_ids: str) -> "ModelSelect[Task]":
    query = Task.select(*_LIGHT, Dependency.task.alias("needed_by")).join(Dependency, on=Dependency.needs)
    return query.where(Dependency.task.in_(list(task_ids))).order_by(Task.number)


_NEEDED = Prepared(_needed)


def block_jobs(task: Task, *, of_dependents: bool = False) -> None:
    """Mark this task's job, or those of the tasks that need it, by whether any of their dependencies is unmet."""
    (_BLOCK_DEPENDENTS if of_dependents else _BLOCK).run(task.id)


def _blocking(whose: object) -> object:
    unmet = Dependency.select().join(Task, on=Dependency.needs).where(Task.outcome.is_null(), Task.commit.is_null())
    is_blocked = fn.EXISTS(unmet.where(Dependency.task == Job.subject))
    is_landing = fn.EXISTS(Task.select().where(Task.committing, Task.id == Job.subject))  # Too late to wait.
    return Job.update(blocked=is_blocked).where(whose, Job.lane != "", ~is_landing)


_BLOCK = Prepared(lambda task: _blocking(Job.subject == task))
_BLOCK_DEPENDENTS = Prepared(
    lambda task: _blocking(Job.subject.in_(Dependency.select(Dependency.task).where(Dependency.needs == task)))
)


def unfinished_dependents(task: Task) -> list[Task]:
    """Archived and deleted ones too, since they may come back."""
    query = Task.select().join(Dependency, on=Dependency.task)
    return list(query.where(Dependency.needs == task, Task.outcome.is_null()))


def waiting_on(task: Task) -> list[str]:
    query = Task.select(Task.id).join(Dependency, on=Dependency.task).where(Dependency.needs == task)
    return [each.id for each in query.where(Task.outcome.is_null(), ~Task.deleted, ~Task.archived)]


def _path(starts: list[str], goal: str) -> list[str] | None:
    """A chain of dependencies from one of `starts` to `goal`. Searched backwards: a new task has nothing behind it."""
    leads_to: dict[str, str | None] = {goal: None}
    frontier = [goal] if starts else []
    while frontier and not any(start in leads_to for start in starts):
        rows = [row for row in Dependency.select().where(Dependency.needs.in_(frontier)) if row.task_id not in leads_to]
        leads_to |= {row.task_id: row.needs_id for row in rows}
        frontier = list({row.task_id for row in rows})
    chain = [start for start in starts if start in leads_to][:1]
    while chain and (following := leads_to[chain[-1]]):
        chain.append(following)
    return chain or None
