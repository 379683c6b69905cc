"""The page and forms of to-do lists."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange
from fusion.planning import todos
from fusion.planning.models import TodoList
from fusion.planning.schemas import ListName, NewTodo, TodoChanges
from fusion.tasks.schemas import Within
from fusion.text import one_line
from fusion.web import chooser, replies
from fusion.web.pages import Page, Regions, live_page, part, required_project
from fusion.web.replies import Undo

routes = Blueprint("todos", __name__)
_PARTS = "todos/parts.html"


@live_page(routes, "/todos")
def show() -> Page:
    project, wanted = required_project(), exchange.number("list")
    lists = todos.lists(project)
    chosen = next((each for each in lists if each.id == wanted), lists[0] if lists else None)
    items = todos.items(chosen) if chosen else []
    cards = todos.cards(project, items)
    regions: Regions = {
        "todo-lists": part(_PARTS, "lists", project, lists, chosen, todos.open_counts(project)),
        "todo-items": part(_PARTS, "items", items, cards, todos.being_planned(items)),
        "todo-add": part(_PARTS, "add", project, chosen),
    }
    follows_tasks = any(not card.outcome for card in cards.values())
    return Page("todos/show.html", project, regions, subject=None if follows_tasks else "")


@routes.get("/todos/<int:todo_id>/menu")
def menu(todo_id: int) -> str:
    todo = todos.find(todo_id)
    order = [each.id for each in todos.items(todo.list)]
    is_free = not (todos.cards(todo.list.project, [todo]) or todos.being_planned([todo]))
    shown = part(_PARTS, "menu", todo, order.index(todo.id), len(order), is_free)
    return shown if request.htmx else render_template("todos/menu.html", project=todo.list.project, menu=shown)


@routes.post("/todo-lists")
def create_list() -> ResponseReturnValue:
    return _go_to(todos.create_list(exchange.project(), ListName.parse(replies.form_fields()).name))


@routes.post("/todo-lists/<int:list_id>")
def rename_list(list_id: int) -> ResponseReturnValue:
    return _go_to(todos.rename_list(list_id, ListName.parse(replies.form_fields()).name))


@routes.post("/todo-lists/<int:list_id>/delete")
def delete_list(list_id: int) -> ResponseReturnValue:
    name = todos.set_list_deleted(list_id, True).name
    return replies.stay(f"Deleted the list “{name}”.", undo=Undo(url_for(".restore_list", list_id=list_id)))


@routes.post("/todo-lists/<int:list_id>/restore")
def restore_list(list_id: int) -> ResponseReturnValue:
    return _go_to(todos.set_list_deleted(list_id, False))


@routes.post("/todos")
def add() -> ResponseReturnValue:
    text = NewTodo.parse(replies.form_fields()).text
    todos.add(exchange.number("list") or todos.first_list(exchange.project()).id, text)
    return replies.stay()


@routes.post("/todos/<int:todo_id>")
def change(todo_id: int) -> ResponseReturnValue:
    return _back_to(todos.change(todo_id, TodoChanges.parse(replies.form_fields())).list)


@routes.post("/todos/<int:todo_id>/delete")
def delete(todo_id: int) -> ResponseReturnValue:
    todo = todos.set_deleted(todo_id, True)
    return _back_to(todo.list, f"Deleted “{one_line(todo.text, 40)}”.", Undo(url_for(".restore", todo_id=todo_id)))


@routes.post("/todos/<int:todo_id>/restore")
def restore(todo_id: int) -> ResponseReturnValue:
    return _back_to(todos.set_deleted(todo_id, False).list, "Restored.")


@routes.post("/todos/<int:todo_id>/task")
def make_task(todo_id: int) -> ResponseReturnValue:
    return _back_to(todos.make_task(todo_id, _within(todo_id)).list)


@routes.post("/todos/<int:todo_id>/interview")
def start_interview(todo_id: int) -> ResponseReturnValue:
    todo = todos.start_interview(todo_id, _within(todo_id))
    return replies.go(url_for("interviews.show", interview_id=todo.interview_id))


def _within(todo_id: int) -> Within:
    return Within.parse(chooser.form_fields(todos.find(todo_id).list.project))


def _back_to(todo_list: TodoList, message: str = "", undo: Undo | None = None) -> ResponseReturnValue:
    """As plain HTML the form was on the item's menu page, which is no place to stay."""
    return replies.stay(message, undo=undo) if request.htmx else _go_to(todo_list, message)


def _go_to(todo_list: TodoList, message: str = "") -> ResponseReturnValue:
    return replies.go(url_for(".show", projectId=todo_list.project_id, list=todo_list.id), message)
