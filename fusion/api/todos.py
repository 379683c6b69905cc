from flask import Blueprint

from fusion.api.exchange import Created
from fusion.planning import documents, todos
from fusion.planning.schemas import ListName, NewTodo, TodoChanges
from fusion.planning.shapes import Todo, TodoList
from fusion.store.projects import Project
from fusion.tasks.schemas import Within

routes = Blueprint("todos", __name__)


@routes.get("/todo-lists")
def lists(project: Project) -> list[TodoList]:
    """List a project's to-do lists."""
    return [documents.todo_list(each) for each in todos.lists(project)]


@routes.post("/todo-lists")
def create_list(project: Project, body: ListName) -> Created[TodoList]:
    """Start a to-do list."""
    return documents.todo_list(todos.create_list(project, body.name)), 201


@routes.patch("/todo-lists/<int:list_id>")
def rename_list(list_id: int, body: ListName) -> TodoList:
    """Rename a to-do list."""
    return documents.todo_list(todos.rename_list(list_id, body.name))


@routes.delete("/todo-lists/<int:list_id>")
def delete_list(list_id: int) -> TodoList:
    """Delete a to-do list. It can be restored."""
    return documents.todo_list(todos.set_list_deleted(list_id, True))


@routes.post("/todo-lists/<int:list_id>/restore")
def restore_list(list_id: int) -> TodoList:
    """Bring back a deleted to-do list, with its items."""
    return documents.todo_list(todos.set_list_deleted(list_id, False))


@routes.get("/todo-lists/<int:list_id>/items")
def items(list_id: int) -> list[Todo]:
    """List the items of a to-do list, in order."""
    found = todos.find_list(list_id)
    return documents.todo_items(found.project, todos.items(found))


@routes.post("/todo-lists/<int:list_id>/items")
def add(list_id: int, body: NewTodo) -> Created[Todo]:
    """Add an item at the end of a to-do list."""
    return documents.todo(todos.add(list_id, body.text)), 201


@routes.patch("/todos/<int:todo_id>")
def change(todo_id: int, body: TodoChanges) -> Todo:
    """Tick, rename or move an item."""
    return documents.todo(todos.change(todo_id, body))


@routes.delete("/todos/<int:todo_id>")
def delete(todo_id: int) -> Todo:
    """Delete an item. It can be restored."""
    return documents.todo(todos.set_deleted(todo_id, True))


@routes.post("/todos/<int:todo_id>/restore")
def restore(todo_id: int) -> Todo:
    """Bring back a deleted item."""
    return documents.todo(todos.set_deleted(todo_id, False))


@routes.post("/todos/<int:todo_id>/task")
def make_task(todo_id: int, body: Within) -> Todo:
    """Make an item a task, once."""
    return documents.todo(todos.make_task(todo_id, body))


@routes.post("/todos/<int:todo_id>/interview")
def start_interview(todo_id: int, body: Within) -> Todo:
    """Start an interview from an item."""
    return documents.todo(todos.start_interview(todo_id, body))
