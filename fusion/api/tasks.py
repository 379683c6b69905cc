from flask import Blueprint, Response, request

from fusion.api import exchange
from fusion.harness import transcript
from fusion.store import events
from fusion.tasks import authoring, board, changes, documents, plans, races, steering, undoing
from fusion.tasks.documents import Document
from fusion.tasks.models import find
from fusion.tasks.schemas import Choice, Message, Move, NewTask, OptionalMessage, PlanText, Rewind, TaskChanges

LARGEST_DIFF = 10_000_000

routes = Blueprint("tasks", __name__)


@routes.get("/tasks")
def index() -> Response:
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
def create() -> tuple[Document, int]:
    given = exchange.body()
    return documents.task(authoring.create(exchange.project(given), NewTask.parse(given))), 201


@routes.get("/tasks/<task_id>")
def show(task_id: str) -> Document:
    return documents.task(find(task_id))


@routes.patch("/tasks/<task_id>")
def edit(task_id: str) -> Document:
    return documents.task(authoring.edit(task_id, TaskChanges.parse(exchange.body())))


@routes.delete("/tasks/<task_id>")
def delete(task_id: str) -> Document:
    return documents.task(steering.delete(task_id))


@routes.post(f"/tasks/<task_id>/<any({', '.join(map(repr, steering.PLAIN_VERBS))}):verb>")
def act(task_id: str, verb: str) -> Document:
    return documents.task(steering.PLAIN_VERBS[verb](task_id))


@routes.post("/tasks/<task_id>/move")
def move(task_id: str) -> Document:
    wanted = Move.parse(exchange.body())
    return documents.task(steering.move(task_id, wanted.column, wanted.paused))


@routes.post("/tasks/<task_id>/rewind")
def rewind(task_id: str) -> Document:
    return documents.task(undoing.rewind(task_id, Rewind.parse(exchange.body()).commit))


@routes.post("/tasks/<task_id>/retry")
def retry(task_id: str) -> Document:
    return documents.task(steering.retry(task_id, OptionalMessage.parse(exchange.body()).text))


@routes.post("/tasks/<task_id>/send-back")
def send_back(task_id: str) -> Document:
    return documents.task(steering.send_back(task_id, Message.parse(exchange.body()).text))


@routes.post("/tasks/<task_id>/steer")
@routes.post("/tasks/<task_id>/comments")
def comment(task_id: str) -> Document:
    return documents.task(authoring.comment(task_id, Message.parse(exchange.body()).text))


@routes.put("/tasks/<task_id>/plan")
def edit_plan(task_id: str) -> Document:
    return documents.task(authoring.edit_plan(task_id, PlanText.parse(exchange.body()).as_plan()))


@routes.get("/tasks/<task_id>/PROMPT.md")
def prompt(task_id: str) -> Response:
    return Response(plans.prompt_md(find(task_id)), mimetype="text/plain")


@routes.get("/tasks/<task_id>/diff")
def diff(task_id: str) -> Response:
    return Response(changes.whole_patch(find(task_id), request.args.get("path"), LARGEST_DIFF), mimetype="text/plain")


@routes.get("/tasks/<task_id>/logs")
def logs(task_id: str) -> Response:
    found = transcript.since(find(task_id).id, exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([documents.entry(entry) for entry in found], [entry.id for entry in found])


@routes.get("/tasks/<task_id>/events")
@routes.get("/tasks/<task_id>/comments", defaults={"kind": authoring.COMMENT}, endpoint="comments")
def timeline(task_id: str, kind: str | None = None) -> Response:
    found = events.about(find(task_id).id, kind=kind, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.event(event) for event in found], [event.id for event in found])


@routes.get("/tasks/<task_id>/reviews")
def reviews(task_id: str) -> list[Document]:
    return documents.reviews(find(task_id))


@routes.get("/tasks/<task_id>/checks")
def checks(task_id: str) -> list[Document]:
    return documents.checks(find(task_id))


@routes.get("/tasks/<task_id>/checkpoints")
def checkpoints(task_id: str) -> list[Document]:
    return documents.checkpoints(find(task_id))


@routes.get("/tasks/<task_id>/attempts")
def attempts(task_id: str) -> list[Document]:
    return documents.attempts(find(task_id))


@routes.post("/tasks/<task_id>/choose")
def choose(task_id: str) -> Document:
    return documents.task(races.choose(task_id, Choice.parse(exchange.body()).attempt))
