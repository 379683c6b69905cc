from flask import Blueprint, Response, request

from fusion.api import exchange, uploads
from fusion.harness import transcript
from fusion.store import events
from fusion.tasks import authoring, board, changes, deriving, documents, plans, races, search, steering, undoing
from fusion.tasks.documents import Document
from fusion.tasks.models import find
from fusion.tasks.schemas import (
    Choice,
    Feedback,
    Message,
    Move,
    NewTask,
    OptionalMessage,
    PlanText,
    Rewind,
    TaskChanges,
)

LARGEST_DIFF = 10_000_000

routes = Blueprint("tasks", __name__)


@routes.get("/tasks")
def index() -> Response:
    """List a project's tasks, oldest first."""
    project = exchange.project()
    found = board.listing(
        project,
        column=request.args.get("column", ""),
        query=request.args.get("q", ""),
        archived=exchange.flag("includeArchived"),
        after=exchange.number("after"),
        limit=exchange.limit() + 1,
    )
    return exchange.paged(documents.tasks(project, found), [task.number for task in found])


@routes.post("/tasks")
@uploads.taken
def create() -> tuple[Document, int]:
    """Create a task, from JSON, or from a multipart form whose files become its attachments."""
    given = exchange.body() if request.mimetype != uploads.MULTIPART else _form()
    return documents.task(authoring.create(exchange.project(given), NewTask.parse(given), files=uploads.given())), 201


@routes.get("/tasks/similar")
def similar() -> list[Document]:
    """List up to three tasks that the description in `q` may be a duplicate of."""
    project = exchange.project()
    return documents.tasks(project, search.similar(project, request.args.get("q", "")))


@routes.post("/tasks/<task_id>/duplicate")
def duplicate(task_id: str) -> tuple[Document, int]:
    """Make a paused copy of a task, with its attachments and documents."""
    return documents.task(deriving.duplicate(task_id)), 201


@routes.post("/tasks/<task_id>/refine")
def refine(task_id: str) -> tuple[Document, int]:
    """Create a follow-up to a finished task, from feedback on it."""
    return documents.task(deriving.refine(task_id, Feedback.parse(exchange.body()).feedback)), 201


@routes.get("/tasks/<task_id>")
def show(task_id: str) -> Document:
    """Get a task with its plan and usage."""
    return documents.task(find(task_id))


@routes.patch("/tasks/<task_id>")
def edit(task_id: str) -> Document:
    """Change a task. A new description sends it back to be planned."""
    return documents.task(authoring.edit(task_id, TaskChanges.parse(exchange.body())))


@routes.delete("/tasks/<task_id>")
def delete(task_id: str) -> Document:
    """Delete a task. It can be restored."""
    return documents.task(steering.delete(task_id))


@routes.post(f"/tasks/<task_id>/<any({', '.join(map(repr, steering.PLAIN_VERBS))}):verb>")
def act(task_id: str, verb: str) -> Document:
    """Apply a verb that needs nothing but the task."""
    return documents.task(steering.PLAIN_VERBS[verb](task_id))


@routes.post("/tasks/<task_id>/move")
def move(task_id: str) -> Document:
    """Move a task to another column."""
    wanted = Move.parse(exchange.body())
    return documents.task(steering.move(task_id, wanted.column, wanted.paused))


@routes.post("/tasks/<task_id>/rewind")
def rewind(task_id: str) -> Document:
    """Put a task's files back as they were at a checkpoint."""
    return documents.task(undoing.rewind(task_id, Rewind.parse(exchange.body()).commit))


@routes.post("/tasks/<task_id>/retry")
def retry(task_id: str) -> Document:
    """Try a task again with fresh budgets, and perhaps a hint."""
    return documents.task(steering.retry(task_id, OptionalMessage.parse(exchange.body()).text))


@routes.post("/tasks/<task_id>/send-back")
def send_back(task_id: str) -> Document:
    """Send a task back to its planner or executor with a message."""
    return documents.task(steering.send_back(task_id, Message.parse(exchange.body()).text))


@routes.post("/tasks/<task_id>/steer")
@routes.post("/tasks/<task_id>/comments")
def comment(task_id: str) -> Document:
    """Write to a task's agent, or answer its question."""
    return documents.task(authoring.comment(task_id, Message.parse(exchange.body()).text))


@routes.put("/tasks/<task_id>/plan")
def edit_plan(task_id: str) -> Document:
    """Replace a task's plan."""
    return documents.task(authoring.edit_plan(task_id, PlanText.parse(exchange.body()).as_plan()))


@routes.get("/tasks/<task_id>/PROMPT.md")
def prompt(task_id: str) -> Response:
    """Get a task's description and plan as Markdown."""
    return Response(plans.prompt_md(find(task_id)), mimetype="text/plain")


@routes.get("/tasks/<task_id>/diff")
def diff(task_id: str) -> Response:
    """Get a task's changes as a patch."""
    return Response(changes.whole_patch(find(task_id), request.args.get("path"), LARGEST_DIFF), mimetype="text/plain")


@routes.get("/tasks/<task_id>/logs")
def logs(task_id: str) -> Response:
    """List what a task's agents said and did."""
    found = transcript.since(find(task_id).id, exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([documents.entry(entry) for entry in found], [entry.id for entry in found])


@routes.get("/tasks/<task_id>/events")
@routes.get("/tasks/<task_id>/comments", defaults={"kind": authoring.COMMENT}, endpoint="comments")
def timeline(task_id: str, kind: str | None = None) -> Response:
    """List a task's events, or only its messages."""
    found = events.about(find(task_id).id, kind=kind, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.event(event) for event in found], [event.id for event in found])


@routes.get("/tasks/<task_id>/reviews")
def reviews(task_id: str) -> list[Document]:
    """List a task's reviews."""
    return documents.reviews(find(task_id))


@routes.get("/tasks/<task_id>/checks")
def checks(task_id: str) -> list[Document]:
    """List the runs of the set-up and test commands for a task."""
    return documents.checks(find(task_id))


@routes.get("/tasks/<task_id>/checkpoints")
def checkpoints(task_id: str) -> list[Document]:
    """List the commits that a task can be rewound to."""
    return documents.checkpoints(find(task_id))


@routes.get("/tasks/<task_id>/attempts")
def attempts(task_id: str) -> list[Document]:
    """List the attempts in a task's race."""
    return documents.attempts(find(task_id))


@routes.post("/tasks/<task_id>/choose")
def choose(task_id: str) -> Document:
    """Choose the winner of a task's race."""
    return documents.task(races.choose(task_id, Choice.parse(exchange.body()).attempt))


def _form() -> Document:
    """A list is a name that is sent several times."""
    return {name: values if name in ("dependencies", "race") else values[-1] for name, values in request.form.lists()}
