"""To-do lists. An item costs nothing until it is made a task or an interview."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from peewee import Case, fn

from fusion.errors import BadInput, NotFound, WrongState
from fusion.planning import interviews
from fusion.planning.models import Interview, Todo, TodoList
from fusion.planning.schemas import NewInterview, TodoChanges
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, board
from fusion.tasks.board import Card
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask, Within
from fusion.text import one_line

MOST_LISTS = 50
MOST_ITEMS = 200
FIRST_LIST = "To do"


def lists(project: Project) -> list[TodoList]:
    return list(TodoList.select().where(TodoList.project == project, ~TodoList.deleted).order_by(TodoList.id))


def open_counts(project: Project) -> dict[int, int]:
    query = Todo.select(Todo.list, fn.COUNT(Todo.id)).join(TodoList).group_by(Todo.list)
    counts = query.where(TodoList.project == project, ~Todo.done, ~Todo.deleted).tuples()
    return dict(cast(Iterable[tuple[int, int]], counts))


def items(todo_list: TodoList) -> list[Todo]:
    return list(Todo.select().where(Todo.list == todo_list, ~Todo.deleted).order_by(Todo.position, Todo.id))


def cards(project: Project, todos: Sequence[Todo]) -> dict[str | None, Card]:
    """Of the tasks that these became. One that has been deleted is left out, and its item is free again."""
    tasks = Task.select().where(Task.id.in_([each.task_id for each in todos if each.task_id]), ~Task.deleted)
    return {card.id: card for card in board.cards(project, list(tasks))}


def being_planned(todos: Sequence[Todo]) -> set[int]:
    """The ids of their interviews, unless those have been discarded or have ended."""
    ours = Interview.id.in_([each.interview_id for each in todos if each.interview_id])
    found = Interview.select(Interview.id, Interview.stage, Interview.discarded).where(ours)
    return {each.id for each in found if each.is_open}


def find_list(list_id: int, *, deleted_too: bool = False) -> TodoList:
    found = TodoList.get_or_none(TodoList.id == min(list_id, 2**31))
    if not found or (found.deleted and not deleted_too):
        raise NotFound(f"There is no to-do list {one_line(str(list_id), 20)}.", "LIST_NOT_FOUND")
    return found


def find(todo_id: int, *, deleted_too: bool = False) -> Todo:
    found = Todo.get_or_none(Todo.id == min(todo_id, 2**31))
    if not found or found.list.deleted or (found.deleted and not deleted_too):
        raise NotFound(f"There is no to-do item {one_line(str(todo_id), 20)}.", "TODO_NOT_FOUND")
    return found


def create_list(project: Project, name: str) -> TodoList:
    with transaction():
        if len(lists(project)) >= MOST_LISTS:
            raise BadInput(f"A project can have {MOST_LISTS} lists. Delete one first.")
        announce(Change(project.id))
        return TodoList.create(project=project, name=name)


def first_list(project: Project) -> TodoList:
    with transaction():
        return next(iter(lists(project)), None) or create_list(project, FIRST_LIST)


def rename_list(list_id: int, name: str) -> TodoList:
    with _changing_list(list_id) as todo_list:
        todo_list.name = name
    return todo_list


def set_list_deleted(list_id: int, deleted: bool) -> TodoList:
    with _changing_list(list_id, deleted_too=True) as todo_list:
        todo_list.deleted = deleted
    return todo_list


def add(list_id: int, text: str) -> Todo:
    with _changing_list(list_id) as todo_list:
        if len(others := items(todo_list)) >= MOST_ITEMS:
            raise BadInput(f"A list holds {MOST_ITEMS} items. Delete some, or start another list.")
        return Todo.create(list=todo_list, text=text, position=others[-1].position + 1 if others else 0)


def change(todo_id: int, changes: TodoChanges) -> Todo:
    with _changing(todo_id) as todo:
        for name, value in changes.model_dump(exclude_none=True, exclude={"position"}).items():
            setattr(todo, name, value)
        if changes.position is not None:
            order = [each.id for each in items(todo.list) if each.id != todo.id]
            order.insert(changes.position, todo.id)
            places = Case(Todo.id, [(number, place) for place, number in enumerate(order)])
            Todo.update(position=places).where(Todo.id.in_(order)).execute()
    return todo


def set_deleted(todo_id: int, deleted: bool) -> Todo:
    with _changing(todo_id, deleted_too=True) as todo:
        todo.deleted = deleted
    return todo


def make_task(todo_id: int, chosen: Within) -> Todo:
    """Once, however often it is asked for."""
    with _changing(todo_id) as todo:
        if being_planned([todo]):
            raise WrongState("It is being planned in an interview. Finish or discard that first.", "BEING_PLANNED")
        if not todo.task or todo.task.deleted:
            todo.task = authoring.create(todo.list.project, NewTask(description=todo.text, **chosen.within))
    return todo


def start_interview(todo_id: int, chosen: Within) -> Todo:
    """The task that it ends in becomes the item's."""
    with _changing(todo_id) as todo:
        if todo.task and not todo.task.deleted:
            raise WrongState(f"It is already {todo.task_id}.", "ALREADY_A_TASK")
        if not being_planned([todo]):
            new = NewInterview(description=todo.text, **chosen.within)
            todo.task, todo.interview = None, interviews.start(todo.list.project, new)
    return todo


@contextmanager
def _changing_list(list_id: int, *, deleted_too: bool = False) -> Iterator[TodoList]:
    with transaction():
        yield (todo_list := find_list(list_id, deleted_too=deleted_too))
        todo_list.save()
        announce(Change(todo_list.project_id))


@contextmanager
def _changing(todo_id: int, *, deleted_too: bool = False) -> Iterator[Todo]:
    with transaction():
        yield (todo := find(todo_id, deleted_too=deleted_too))
        todo.save()
        announce(Change(todo.list.project_id))
